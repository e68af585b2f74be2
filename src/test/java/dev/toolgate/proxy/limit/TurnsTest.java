package dev.toolgate.proxy.limit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.toolgate.net.Addresses;
import dev.toolgate.proxy.wire.Limits;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Test;

class TurnsTest {
    private final Queue<Runnable> shared = new ArrayDeque<>();
    private final List<String> ran = new ArrayList<>();

    @Test
    void aCallerWithManyTasksHasOnePlaceInTheQueue() {
        Turns greedy = new Turns(shared::add);
        List.of("a", "b", "c").forEach(name -> greedy.execute(() -> ran.add(name)));
        new Turns(shared::add).execute(() -> ran.add("other"));

        assertThat(shared).hasSize(2);
        while (!shared.isEmpty()) {
            shared.remove().run();
        }
        assertThat(ran).containsExactly("a", "other", "b", "c");
    }

    @Test
    void aTaskThatFailsDoesNotStallTheNext() {
        Turns turns = new Turns(shared::add);
        turns.execute(() -> {
            throw new IllegalStateException();
        });
        turns.execute(() -> ran.add("next"));

        assertThatThrownBy(shared.remove()::run).isInstanceOf(IllegalStateException.class);
        shared.remove().run();
        assertThat(ran).containsExactly("next");
    }

    @Test
    void shortWorkDoesNotWaitForLargeBodies() throws Exception {
        Duration any = Duration.ofSeconds(1);
        CompletableFuture<Void> gate = new CompletableFuture<>();
        try (Workers workers = Workers.forBodiesUpTo(32 << 20)) {
            Quotas quotas = new Quotas(new Limits(1, 1, 1, 1, 1, 1, any, any, any, any, any), workers);
            for (int i = 2; i < 100; i++) {
                quotas.join(Addresses.parse("127.0.0." + i)).worker(30 << 20).execute(gate::join);
            }
            Executor other = quotas.join(Addresses.parse("127.0.0.1")).worker(0);

            assertThat(CompletableFuture.supplyAsync(() -> "served", other).get(1, TimeUnit.MINUTES))
                    .isEqualTo("served");
        } finally {
            gate.complete(null);
        }
    }

    @Test
    void cancelledTasksDoNotPileUp() {
        Turns turns = new Turns(shared::add);
        for (int i = 0; i < 1000; i++) {
            FutureTask<Boolean> task = new FutureTask<>(() -> ran.add("cancelled"));
            turns.execute(task);
            task.cancel(false);
        }
        turns.execute(() -> ran.add("live"));

        shared.remove().run();
        shared.remove().run();
        assertThat(ran).containsExactly("live");
    }
}
