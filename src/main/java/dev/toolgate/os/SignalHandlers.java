package dev.toolgate.os;

import com.google.common.reflect.Reflection;
import java.io.IOException;

/** sun.misc.Signal is the JDK's only way to catch signals. Reflection avoids a javac warning that cannot be suppressed. */
public final class SignalHandlers {
    public interface Action {
        void run() throws IOException;
    }

    private SignalHandlers() {}

    /** Runs the action, on a new thread, at each signal of that name, such as HUP. Returns the former handler. */
    public static Object install(String name, Action action) throws ReflectiveOperationException {
        return restore(name, Reflection.newProxy(handlerType(), (proxy, method, arguments) -> {
            action.run();
            return null;
        }));
    }

    /** Puts back a handler that {@link #install} returned, and returns the one that it replaces. */
    public static Object restore(String name, Object handler) throws ReflectiveOperationException {
        Class<?> signal = Class.forName("sun.misc.Signal");
        return signal.getMethod("handle", signal, handlerType())
                .invoke(null, signal.getConstructor(String.class).newInstance(name), handler);
    }

    public static boolean ignores(Object handler) throws ReflectiveOperationException {
        return handler.equals(handlerType().getField("SIG_IGN").get(null));
    }

    private static Class<?> handlerType() throws ClassNotFoundException {
        return Class.forName("sun.misc.SignalHandler");
    }
}
