package dev.toolgate.state;

import com.google.common.collect.Sets;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Joins a store's marks to the policy: {@link #snapshot} has them as labels. A commit that leaves a mark returns only
 * once the mark is in force.
 */
public final class Marks implements StateStore, Closeable {
    /** How soon what is already open follows the marks of other processes. */
    private static final Duration POLL = Duration.ofMillis(200);

    private static final Duration SWEEP = Duration.ofMinutes(10);

    private record View(Snapshot base, Map<String, List<Mark>> marks, Snapshot marked) {}

    private final MarkStore store;
    private final Supplier<Snapshot> base;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
            .setNameFormat("toolgate-marks")
            .setDaemon(true)
            .build());
    /** Apart from the monitor, which event loops take and so must never be held during a wait. */
    private final Lock loading = new ReentrantLock();

    private final List<Runnable> listeners = new CopyOnWriteArrayList<>();
    private volatile @Nullable String version;
    private volatile Map<String, List<Mark>> marks = Map.of();
    private volatile @Nullable View view;

    @SuppressWarnings("FutureReturnValueIgnored") // they run until close
    public Marks(MarkStore store, Supplier<Snapshot> base) {
        this.store = store;
        this.base = base;
        timer.scheduleWithFixedDelay(this::poll, 0, POLL.toMillis(), TimeUnit.MILLISECONDS);
        timer.scheduleWithFixedDelay(this::sweep, SWEEP.toMillis(), SWEEP.toMillis(), TimeUnit.MILLISECONDS);
    }

    /** {@code apply} has what is open judged again, and may block until it has been. */
    public void onChange(Runnable apply) {
        listeners.add(apply);
    }

    /** The same object for as long as nothing changes, since permits compare policies by identity. */
    public Snapshot snapshot() {
        if (marks.isEmpty()) {
            return base.get();
        }
        View last = view;
        return last != null && isCurrent(last) ? last.marked() : rebuild();
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isCurrent(View last) {
        return last.base() == base.get() && last.marks() == marks;
    }

    private synchronized Snapshot rebuild() {
        View last = view;
        if (last == null || !isCurrent(last)) {
            Snapshot plain = base.get();
            Map<String, List<Mark>> current = marks;
            last = new View(plain, current, plain.withMarks(current));
            view = last;
        }
        return last.marked();
    }

    @Override
    public StateView read(Set<? extends StateKey> keys) throws IOException {
        return keys.stream().allMatch(StateKey.Mark.class::isInstance) ? StateView.EMPTY : store.read(keys);
    }

    @Override
    public boolean commit(Set<? extends Effect> effects) throws IOException {
        boolean done = store.commit(effects);
        if (done && effects.stream().anyMatch(Effect.MarkPod.class::isInstance)) {
            load();
        }
        return done;
    }

    @Override
    public boolean syncMarks() {
        try {
            load();
            return true;
        } catch (IOException logged) {
            return false;
        }
    }

    private void load() throws IOException {
        if (store.marksVersion().equals(version)) {
            return;
        }
        loading.lock();
        try {
            // Read ahead of the marks, so that a change between the two is loaded next time.
            String stored = store.marksVersion();
            Map<String, List<Mark>> found = stored.equals(version) ? marks : store.marks();
            if (!found.equals(marks)) {
                marks = found;
                listeners.forEach(Runnable::run);
            }
            // Set last, so that no other call goes on until the listeners are done.
            version = stored;
        } finally {
            loading.unlock();
        }
    }

    private void poll() {
        if (base.get().usesMarks()) {
            syncMarks();
        }
    }

    private void sweep() {
        Snapshot now = base.get();
        try {
            if (!marks.isEmpty() && now.inventory().all(Pod.class).findAny().isPresent()) {
                store.sweep(Sets.filter(marks.keySet(), key -> now.pod(key) != null));
            }
        } catch (IOException logged) {
            // The next sweep does the same work.
        }
    }

    @Override
    public void close() {
        timer.shutdownNow();
    }
}
