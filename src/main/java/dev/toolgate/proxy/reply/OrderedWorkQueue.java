package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.proxy.client.ClientConnection;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Work on the messages of one reply, kept in order although some of it is done on another thread. */
final class OrderedWorkQueue {
    /** What a waiting job costs besides its message. */
    private static final int OVERHEAD = 128;

    /** Reads a message, and gives what is then to be done on the loop. */
    interface Job extends Supplier<CompletableFuture<Runnable>> {}

    private record Waiting(long weight, Job job) {}

    private final ClientConnection caller;
    private final Consumer<Boolean> busy;
    private final Consumer<RejectedException> failed;
    private final Queue<Waiting> waiting = new ArrayDeque<>(2);
    private boolean running;

    /** @param busy is told when jobs begin to wait, and when none is left */
    OrderedWorkQueue(ClientConnection caller, Consumer<Boolean> busy, Consumer<RejectedException> failed) {
        this.caller = caller;
        this.busy = busy;
        this.failed = failed;
    }

    /** A {@code costly} job starts on the caller's worker. {@code size} is that of its message. */
    void add(long size, boolean costly, Job job) {
        try {
            caller.quota().reserve(size + OVERHEAD);
        } catch (RejectedException full) {
            failed.accept(full);
            return;
        }
        waiting.add(new Waiting(
                size + OVERHEAD,
                costly
                        ? () -> CompletableFuture.supplyAsync(job, caller.worker())
                                .thenCompose(step -> step)
                        : job));
        if (!running) {
            advance();
        }
    }

    void add(Runnable step) {
        add(0, false, () -> CompletableFuture.completedFuture(step));
    }

    /** Says whether it got through all the jobs. */
    private boolean advance() {
        running = true;
        while (!waiting.isEmpty()) {
            CompletableFuture<Runnable> step = start(waiting.element().job());
            if (!step.isDone()) {
                step.whenCompleteAsync((value, failure) -> resume(step), caller.executor());
                busy.accept(true);
                return false;
            }
            finish(step);
        }
        running = false;
        return true;
    }

    private void resume(CompletableFuture<Runnable> step) {
        finish(step);
        if (advance()) {
            busy.accept(false);
        }
    }

    private static CompletableFuture<Runnable> start(Job job) {
        try {
            return job.get();
        } catch (RuntimeException e) {
            return CompletableFuture.failedFuture(e);
        }
    }

    private void finish(CompletableFuture<Runnable> step) {
        caller.quota().release(waiting.remove().weight());
        try {
            step.join().run();
        } catch (RuntimeException e) {
            failed.accept(RejectedException.of(e));
        }
    }
}
