package dev.toolgate.proxy;

import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.RejectedException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** Work on the messages of one reply, kept in order although the costly ones are read on another thread. */
final class OrderedWorkQueue {
    /** What a waiting turn costs besides its message. */
    private static final int OVERHEAD = 128;

    private record Turn(long weight, boolean costly, Supplier<Runnable> work) {}

    private final ClientConnection caller;
    private final Consumer<Boolean> busy;
    private final Consumer<RejectedException> failed;
    private final Queue<Turn> waiting = new ArrayDeque<>(2);

    /** @param busy is told when turns begin to wait, and when none is left */
    OrderedWorkQueue(ClientConnection caller, Consumer<Boolean> busy, Consumer<RejectedException> failed) {
        this.caller = caller;
        this.busy = busy;
        this.failed = failed;
    }

    /** @param work reads a message of that size, perhaps elsewhere, and returns what is then to be done on the loop */
    void add(long size, boolean costly, Supplier<Runnable> work) {
        try {
            if (waiting.isEmpty() && !costly) {
                work.get().run();
                return;
            }
            caller.quota().reserve(size + OVERHEAD);
        } catch (RejectedException | RuntimeException e) {
            failed.accept(RejectedException.of(e));
            return;
        }
        waiting.add(new Turn(size + OVERHEAD, costly, work));
        if (waiting.size() == 1) {
            busy.accept(true);
            advance();
        }
    }

    void add(Runnable step) {
        add(0, false, () -> step);
    }

    private void advance() {
        while (!waiting.isEmpty() && !waiting.element().costly()) {
            finish(waiting.element().work());
        }
        if (waiting.isEmpty()) {
            busy.accept(false);
            return;
        }
        CompletableFuture<Runnable> read = CompletableFuture.supplyAsync(
                waiting.element().work(), caller.quota().judge());
        Futures.on(caller.loop().executor(), read).addListener(done -> {
            finish(read::join);
            advance();
        });
    }

    private void finish(Supplier<Runnable> outcome) {
        caller.quota().release(waiting.element().weight());
        try {
            outcome.get().run();
        } catch (RuntimeException e) {
            failed.accept(RejectedException.of(e));
        }
        waiting.remove();
    }
}
