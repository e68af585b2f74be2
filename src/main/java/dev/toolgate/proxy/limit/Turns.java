package dev.toolgate.proxy.limit;

import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;

/**
 * One caller's tasks on threads that all callers share. They run in order and one at a time, and after each the caller
 * goes to the back of the shared queue. Guava's sequential executor would keep the thread for as long as it has tasks.
 */
final class Turns implements Executor {
    private final Executor shared;

    private final Queue<Runnable> waiting = new ArrayDeque<>(2);

    /** Whether a task is running, or in the shared queue. */
    private boolean hasPlace;

    private int sweepAt;

    Turns(Executor shared) {
        this.shared = shared;
    }

    @Override
    public void execute(Runnable task) {
        synchronized (waiting) {
            if (hasPlace) {
                sweep();
                waiting.add(task);
                return;
            }
            hasPlace = true;
        }
        queueUp(task);
    }

    /** Drops cancelled tasks, which no quota counts, each time the queue has doubled. */
    private void sweep() {
        if (waiting.size() >= sweepAt) {
            waiting.removeIf(task -> task instanceof Future<?> future && future.isCancelled());
            sweepAt = 2 * waiting.size();
        }
    }

    private void queueUp(Runnable task) {
        try {
            shared.execute(() -> run(task));
        } catch (RejectedExecutionException stopping) {
            // The gateway has closed every connection, so nothing waits for the result.
        }
    }

    private void run(Runnable task) {
        try {
            task.run();
        } finally {
            Runnable next;
            synchronized (waiting) {
                next = waiting.poll();
                hasPlace = next != null;
            }
            if (next != null) {
                queueUp(next);
            }
        }
    }
}
