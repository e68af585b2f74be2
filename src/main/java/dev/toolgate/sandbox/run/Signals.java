package dev.toolgate.sandbox.run;

import com.google.common.base.Splitter;
import dev.toolgate.os.SignalHandlers;
import java.io.Closeable;
import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** Passes the signals that would end this process on to the command, which decides what they mean. */
public final class Signals implements Closeable {
    private static final Map<String, Integer> PASSED = Map.of("HUP", 1, "INT", 2, "USR1", 10, "TERM", 15);
    private static final int KILLED_BY_SIGNAL = 128;

    // Fields of /proc/self/stat, counted from the one after the program's name.
    private static final int PROCESS_GROUP = 2;
    private static final int FOREGROUND_GROUP = 5;

    private final Map<String, Object> formerHandlers = new LinkedHashMap<>();
    private final List<String> shielded = new ArrayList<>(List.of("QUIT"));
    private @Nullable ProcessHandle command;
    private OptionalInt earlyExit = OptionalInt.empty();

    /** @param wanted false to leave this process's signals alone */
    public Signals(boolean wanted) {
        if (!wanted) {
            shielded.add("INT");
            return;
        }
        try {

            for (String name : PASSED.keySet()) {
                Object former = SignalHandlers.install(name, () -> received(name));
                formerHandlers.put(name, former);
                // What nohup or a background job ignores stays ignored.
                if (!SignalHandlers.ignores(former)) {
                    shielded.add(name);
                }
            }
        } catch (ReflectiveOperationException e) {
            throw new IllegalStateException("this JVM cannot catch signals", e);
        }
    }

    /** The signals that bubblewrap must ignore, or Ctrl-C would kill it and the sandbox with it. */
    String shielded() {
        return String.join(",", shielded);
    }

    /** Starts to pass signals on. If one came too early for that, returns the exit code that stands for it. */
    public synchronized OptionalInt passTo(Optional<ProcessHandle> started) {
        command = started.orElse(null);
        return earlyExit;
    }

    private synchronized void received(String name) throws IOException {
        if (command == null) {
            earlyExit = OptionalInt.of(KILLED_BY_SIGNAL + PASSED.getOrDefault(name, 0));
        } else if (command.isAlive() && !(name.equals("INT") && inForeground())) {
            new ProcessBuilder("bash", "-pc", "kill -s \"$0\" \"$1\"", name, Long.toString(command.pid()))
                    .redirectError(Redirect.DISCARD)
                    .start();
        }
    }

    /**
     * Whether this process is in the terminal's foreground. If so, the command has had Ctrl-C already, and many
     * programs take a second one as "quit now".
     */
    private static boolean inForeground() throws IOException {
        String stat = Files.readString(Path.of("/proc/self/stat"), StandardCharsets.ISO_8859_1);
        List<String> fields = Splitter.on(' ').splitToList(stat.substring(stat.lastIndexOf(')') + 2));
        return fields.get(PROCESS_GROUP).equals(fields.get(FOREGROUND_GROUP));
    }

    @Override
    public void close() throws IOException {
        try {
            for (Map.Entry<String, Object> former : formerHandlers.entrySet()) {
                SignalHandlers.restore(former.getKey(), former.getValue());
            }
        } catch (ReflectiveOperationException e) {
            throw new IOException("cannot restore the signal handlers", e);
        }
    }
}
