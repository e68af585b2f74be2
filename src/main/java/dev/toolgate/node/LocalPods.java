package dev.toolgate.node;

import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.sandbox.lockdown.PodLink;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The held Pods of this node, and the policy as it applies to them. Their addresses are taken from their links, since
 * the kubelet reports them only once their first container has started.
 */
final class LocalPods {
    private record View(Snapshot base, List<PodLink> links, Snapshot snapshot) {}

    private final Supplier<Snapshot> source;
    private volatile List<PodLink> links = List.of();
    private volatile Map<InetAddress, PodLink> byAddress = Map.of();
    private volatile @Nullable View view;

    LocalPods(Supplier<Snapshot> source) {
        this.source = source;
    }

    List<PodLink> links() {
        return links;
    }

    /** Says whether they differ from the last. */
    boolean update(List<PodLink> found) {
        if (found.equals(links)) {
            return false;
        }
        Map<InetAddress, PodLink> index = new HashMap<>();
        found.forEach(link -> link.addresses().forEach(address -> index.put(address, link)));
        byAddress = index;
        links = found;
        return true;
    }

    /** The same object for as long as nothing changes, since permits compare policies by identity. */
    Snapshot snapshot() {
        View last = view;
        return last != null && isCurrent(last) ? last.snapshot() : rebuild();
    }

    int tag(InetAddress caller, InetAddress target) {
        PodLink link = byAddress.get(caller);
        return link == null ? PodLink.NO_POD : link.tag(snapshot().inventory().leadsToPod(target));
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isCurrent(View last) {
        return last.base() == source.get() && last.links() == links;
    }

    private synchronized Snapshot rebuild() {
        View last = view;
        if (last != null && isCurrent(last)) {
            return last.snapshot();
        }
        Snapshot base = source.get();
        List<PodLink> current = links;
        Snapshot snapshot = base;
        for (PodLink link : current) {
            // The API server may still give the address to a Pod that has gone.
            for (InetAddress address : link.addresses()) {
                Pod former = snapshot.inventory().owner(address);
                snapshot = former == null || former.uid().equals(link.uid())
                        ? snapshot
                        : snapshot.with(former.at(Set.of()));
            }
            if (base.inventory().get(link.pod()) instanceof Pod pod
                    && pod.uid().equals(link.uid())
                    && !pod.addresses().equals(link.addresses())) {
                snapshot = snapshot.with(pod.at(link.addresses()));
            }
        }
        view = new View(base, current, snapshot);
        return snapshot;
    }
}
