package dev.toolgate.sandbox.run;

import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.util.Comparator;
import java.util.List;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The policy in force for a sandbox: the files' objects and its own Pod. Files that the sandbox could have edited are
 * never loaded.
 */
public final class SandboxPolicy {
    private static final Logger LOG = LoggerFactory.getLogger(SandboxPolicy.class);

    private final Identity identity;
    private final EngineOptions options;
    private final BlockedAddresses blockedAddresses;
    private volatile Snapshot snapshot;

    public SandboxPolicy(
            Identity identity, List<Manifest> objects, EngineOptions options, BlockedAddresses blockedAddresses) {
        this.identity = identity;
        this.options = options;
        this.blockedAddresses = blockedAddresses;
        snapshot = Snapshot.of(identity.among(objects), options, blockedAddresses);
    }

    /** The policies that select no Pod, whether of this run or of the files: most often a misspelt label or namespace. */
    public List<ObjectId> idlePolicies() {
        List<Pod> pods = snapshot.inventory().all(Pod.class).toList();
        return snapshot.inventory()
                .all(Policy.class)
                .filter(policy -> pods.stream().noneMatch(pod -> selects(policy, pod)))
                .map(Policy::id)
                .sorted(Comparator.comparing(ObjectId::toString))
                .toList();
    }

    private static boolean selects(Policy policy, Pod pod) {
        ObjectId id = policy.id();
        return (id.kind().isGlobal() || id.namespace().equals(pod.namespace()))
                && !id.isSandboxOfAnother(pod.name())
                && policy.selector().ignoringMarks().selects(pod.labels());
    }

    public Snapshot snapshot() {
        return snapshot;
    }

    /** Applies the reloaded objects, unless their files are no longer hidden from the sandbox. */
    public void reload(List<Manifest> objects, Sandbox sandbox) {
        if (sandbox.mayReload()) {
            reload(objects);
        }
    }

    /** Applies the reloaded objects where there is no sandbox to hide them from. */
    public void reload(List<Manifest> objects) {
        if (!identity.isSelectedBy(objects)) {
            LOG.warn("no policy selects the command any more, so nothing is enforced");
        }
        snapshot = Snapshot.of(identity.among(objects), options, blockedAddresses);
    }
}
