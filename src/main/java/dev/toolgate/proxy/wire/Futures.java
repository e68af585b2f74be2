package dev.toolgate.proxy.wire;

import com.google.common.base.Throwables;
import dev.toolgate.enforce.RejectedException;
import io.netty.channel.EventLoop;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.Consumer;

/** Steps that follow one another on an event loop, where every failure becomes a refusal. */
public final class Futures {
    private Futures() {}

    /** A step that may refuse. */
    public interface Step<T> {
        void accept(T value) throws RejectedException;
    }

    /** Runs {@code next} with the value, at once if there is one. A failure of either goes to {@code refused}. */
    public static <T> void then(Future<T> future, Step<T> next, Consumer<RejectedException> refused) {
        if (future.isDone()) {
            run(future, next, refused);
        } else {
            future.addListener(done -> run(future, next, refused));
        }
    }

    /** The same outcome, announced on that loop. */
    public static <T> Future<T> on(EventLoop loop, CompletableFuture<T> future) {
        Promise<T> promise = loop.newPromise();
        future.whenComplete((value, failure) -> {
            if (loop.isShutdown()) {
                return; // the gateway has stopped, and whoever waited was told then
            }
            if (failure == null) {
                promise.trySuccess(value);
            } else {
                promise.tryFailure(failure instanceof CompletionException ? Throwables.getRootCause(failure) : failure);
            }
        });
        return promise;
    }

    private static <T> void run(Future<T> future, Step<T> next, Consumer<RejectedException> refused) {
        if (!future.isSuccess()) {
            refused.accept(RejectedException.of(future.cause()));
            return;
        }
        try {
            next.accept(future.getNow());
        } catch (RejectedException | RuntimeException e) {
            refused.accept(RejectedException.of(e));
        }
    }
}
