package dev.toolgate.stdio;

import dev.toolgate.enforce.Caller;
import dev.toolgate.enforce.LastRoute;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Snapshot;
import java.net.InetAddress;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The client at the other end of standard input. A lock stands in for the caller's one thread, so that a message is
 * judged on the thread that read it: waking another would take longer than the decision does.
 */
final class PipeCaller implements Caller {
    final ReentrantLock lock = new ReentrantLock();

    private final InetAddress address;
    private final Supplier<Snapshot> policy;
    private final LastRoute lastRoute = new LastRoute();
    private final Executor worker = Executors.newSingleThreadExecutor(Daemons.named("toolgate-worker"));
    private final ScheduledThreadPoolExecutor executor =
            new ScheduledThreadPoolExecutor(1, Daemons.named("toolgate-waits")) {
                @Override
                @SuppressWarnings("LockNotBeforeTry")
                protected void beforeExecute(Thread thread, Runnable task) {
                    lock.lock();
                }

                @Override
                protected void afterExecute(Runnable task, @Nullable Throwable failure) {
                    lock.unlock();
                }
            };

    PipeCaller(InetAddress address, Supplier<Snapshot> policy) {
        this.address = address;
        this.policy = policy;
        executor.setRemoveOnCancelPolicy(true);
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public CallerPolicy policy() {
        return policy.get().policyFor(address);
    }

    @Override
    public ScheduledExecutorService executor() {
        return executor;
    }

    @Override
    public Executor worker() {
        return worker;
    }

    @Override
    public LastRoute lastRoute() {
        return lastRoute;
    }
}
