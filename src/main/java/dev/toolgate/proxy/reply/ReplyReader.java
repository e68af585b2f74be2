package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.mcp.UnfilterableException;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Finds the messages in a body, a step at a time. It is called on the event loop. */
interface ReplyReader {
    /** Takes more of the body, and only keeps it. */
    void add(byte[] part);

    void end(HttpHeaders trailers);

    /** The next thing to do, or null if that needs more of the body. Finding it takes a short time. */
    @Nullable
    Step next() throws UnfilterableException;

    /** How many bytes it keeps, the message of the last step included. */
    long held();

    default void close() {}

    /** {@code size} is how many bytes the job may have to read, which decides the thread that it gets */
    record Step(long size, Job job) {
        /** A step with no message to screen. */
        static Step onLoop(long size, Sequel sequel) {
            return new Step(size, () -> CompletableFuture.completedFuture(sequel));
        }
    }

    /** Screens a message, on any thread. */
    interface Job {
        CompletableFuture<Sequel> start() throws RejectedException;
    }

    /** What is then to be done on the event loop. */
    interface Sequel {
        void run() throws UnfilterableException;
    }
}
