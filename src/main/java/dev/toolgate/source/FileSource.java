package dev.toolgate.source;

import com.google.common.collect.Sets;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/** Policy from files and folders, reloaded as they change. */
public final class FileSource implements PolicySource {
    private static final Logger LOG = LoggerFactory.getLogger(FileSource.class);

    private static final Duration POLL_INTERVAL = Duration.ofMillis(100);
    private static final Duration RETRY_INTERVAL = Duration.ofSeconds(5);

    private record Published(Snapshot snapshot, PolicyHealth health, Faults faults, List<Problem> problems) {}

    private final PolicyFiles files;
    private final List<GivenSecret> secrets;
    private final ObjectStore store;
    private final Worker worker = new Worker("toolgate-policy");
    private volatile Published published;
    private Runnable onChange = () -> {};
    private boolean reloadDue;

    private FileSource(
            PolicyFiles files, List<GivenSecret> secrets, EngineOptions options, BlockedAddresses blockedAddresses) {
        this.files = files;
        this.secrets = secrets;
        this.store = new ObjectStore(options, blockedAddresses);
        published = compile();
    }

    /** Loads the files once. Nothing is watched until {@link #watch}. */
    public static FileSource open(List<Path> paths, EngineOptions options, BlockedAddresses blockedAddresses)
            throws InvalidPolicyException {
        return open(paths, List.of(), options, blockedAddresses);
    }

    public static FileSource open(
            List<Path> paths, List<GivenSecret> secrets, EngineOptions options, BlockedAddresses blockedAddresses)
            throws InvalidPolicyException {
        FileSource source = new FileSource(new PolicyFiles(paths, FileScan::read), secrets, options, blockedAddresses);
        List<Problem> problems = source.published.problems();
        if (!problems.isEmpty()) {
            source.close();
            throw new InvalidPolicyException(problems);
        }
        return source;
    }

    @Override
    public Snapshot snapshot() {
        return published.snapshot();
    }

    /** What the snapshot was compiled from. */
    public List<Manifest> objects() {
        return snapshot().inventory().all(Manifest.class).toList();
    }

    @Override
    public Optional<String> whyNotReady() {
        return worker.trouble(System.nanoTime());
    }

    @Override
    public PolicyHealth health() {
        return published.health();
    }

    @Override
    public Faults faults() {
        return published.faults();
    }

    @Override
    public void watch(Runnable onChange) {
        worker.execute(() -> {
            this.onChange = onChange;
            follow();
        });
    }

    @Override
    public void reload() {
        worker.execute(() -> reloadDue = true);
    }

    @Override
    public void close() {
        worker.close();
        files.close();
    }

    private void follow() {
        boolean failed = true;
        try {
            if (poll(System.nanoTime())) {
                onChange.run();
            }
            worker.recovered();
            failed = false;
        } finally {
            // A failure may have come between accepting a change and publishing it.
            reloadDue = failed;
            worker.after(failed ? RETRY_INTERVAL : POLL_INTERVAL, this::follow);
        }
    }

    /**
     * Checks the files once, and returns whether it published a new snapshot. {@code now} is a {@link System#nanoTime}.
     */
    boolean poll(long now) {
        if (reloadDue) {
            files.readAll();
        } else if (!files.poll(now)) {
            return false;
        }
        Set<Problem> known = Set.copyOf(published.problems());
        Published next = compile();
        published = next;
        next.problems().stream()
                .filter(problem -> !known.contains(problem))
                .forEach(problem -> LOG.error("{}", problem));
        PolicyHealth health = next.health();
        LOG.atLevel(next.problems().isEmpty() ? Level.INFO : Level.WARN)
                .log(
                        "Policy reloaded: policies={} pods={} stale={} invalid={} invalid_files={}",
                        health.inForce(),
                        health.pods(),
                        health.stale(),
                        health.invalid(),
                        health.invalidFiles());
        return true;
    }

    private Published compile() {
        Map<ObjectId, List<Manifest>> copies = new LinkedHashMap<>();
        Map<ObjectId, List<Problem>> held = new HashMap<>();
        List<Problem> problems = new ArrayList<>();
        int invalidFiles = 0;
        for (PolicyFiles.Version file : files.versions()) {
            for (Manifest object : file.content().objects()) {
                copies.computeIfAbsent(object.id(), id -> new ArrayList<>(1)).add(object);
            }
            file.held().forEach(id -> held.put(id, file.content().problems()));
            problems.addAll(file.content().problems());
            invalidFiles += file.content().parses() ? 0 : 1;
        }
        List<Manifest> read = copies.values().stream().flatMap(List::stream).toList();
        secrets.stream()
                .flatMap(secret -> secret.among(read))
                .forEach(secret -> copies.put(secret.id(), List.of(secret)));
        List<Problem> inFiles = List.copyOf(problems);
        for (ObjectId missing : Sets.difference(store.ids(), copies.keySet())) {
            List<Problem> why = held.get(missing);
            if (why != null) {
                store.keep(missing, why);
            } else {
                store.remove(missing);
            }
        }
        for (List<Manifest> versions : copies.values()) {
            Manifest object = versions.size() == 1 ? versions.get(0) : InvalidObject.duplicated(versions);
            store.put(object);
            problems.addAll(object.problems());
        }
        problems.sort(
                Comparator.comparing((Problem problem) -> problem.location().file())
                        .thenComparingInt(problem -> problem.location().line()));
        return new Published(
                store.snapshot(), store.health(invalidFiles), store.faults(inFiles), List.copyOf(problems));
    }
}
