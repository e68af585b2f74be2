package dev.toolgate.extproc;

import dev.toolgate.enforce.LastRoute;
import dev.toolgate.enforce.NameResolver;
import dev.toolgate.enforce.Watchers;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.proxy.client.LoopContext;
import dev.toolgate.proxy.client.MeteredCaller;
import dev.toolgate.proxy.limit.Quota;
import dev.toolgate.proxy.limit.Quotas;
import java.net.InetAddress;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** The sender of one request: the Pod that Envoy names, or else the owner of the source address. */
final class EnvoyCaller implements MeteredCaller {
    private static final InetAddress NO_ADDRESS = Addresses.parse("0.0.0.0");

    private final LoopContext loop;
    private final Attributes attributes;
    private final @Nullable ObjectId named;
    private final @Nullable InetAddress source;
    private final InetAddress address;
    private final Quota quota;
    private final LastRoute lastRoute = new LastRoute();
    private final Watchers watchers = new Watchers();

    /** Empty until a Pod is found. A later Pod with its name or address is someone else. */
    private final String uid;

    private @Nullable Snapshot snapshot;
    private @Nullable CallerPolicy policy;
    private @Nullable InetAddress preselected;
    private boolean cut;

    /** It counts as a connection in its quota until it is released. */
    EnvoyCaller(Attributes attributes, LoopContext loop, Quotas quotas) {
        this.loop = loop;
        this.attributes = attributes;
        this.named = attributes.pod();
        this.source = attributes.source();
        Pod pod = podIn(loop.policy().get());
        this.uid = pod == null ? "" : pod.uid();
        // Quotas go by address, and behind a tunnel all Pods may come from one.
        InetAddress given = source == null ? NO_ADDRESS : source;
        this.address =
                pod == null || pod.addresses().isEmpty() || pod.addresses().contains(given)
                        ? given
                        : pod.addresses().iterator().next();
        this.quota = quotas.join(address);
    }

    private @Nullable Pod podIn(Snapshot now) {
        if (named != null) {
            return now.inventory().get(named) instanceof Pod pod ? pod : null;
        }
        return source == null ? null : now.inventory().owner(source);
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public synchronized CallerPolicy policy() {
        Snapshot now = loop.policy().get();
        if (policy == null || now != snapshot) {
            snapshot = now;
            policy = policyIn(now);
        }
        return policy;
    }

    @SuppressWarnings("ReferenceEquality")
    private CallerPolicy policyIn(Snapshot now) {
        Pod pod = podIn(now);
        if (pod == null) {
            return uid.isEmpty() ? now.policyForUnknown() : now.policyForFormerOwner();
        }
        if (!uid.isEmpty() && !uid.equals(pod.uid())) {
            return now.policyForFormerOwner();
        }
        return now.inventory().owner(address) == pod ? now.policyFor(address) : now.policyFor(pod, address);
    }

    /** The denial of an unknown caller, saying what Envoy gave to go by. */
    Verdict.Deny explain(Verdict.Deny denial) {
        if (denial.decision().reason() != Reason.UNKNOWN_CALLER || (named == null && source != null)) {
            return denial;
        }
        return Verdict.Deny.blocked(
                Reason.UNKNOWN_CALLER,
                403,
                named == null
                        ? "Envoy names no Pod and no source.address (request_attributes)"
                        : "Envoy names the Pod " + named.namespace() + "/" + named.name() + ", which is not known");
    }

    /** Envoy will dial that address, so it alone is judged. */
    void preselect(InetAddress target) {
        preselected = target;
    }

    /** If the caller was connecting to one of the host's addresses, that is the choice, allowed or not. */
    @Override
    public CompletableFuture<Resolution> resolve(Host host, NameResolver names) {
        if (preselected != null) {
            return CompletableFuture.completedFuture(new Resolution(List.of(preselected), false));
        }
        InetAddress original = attributes.destination();
        return names.resolve(host, policy())
                .thenApply(found -> original != null && found.addresses().contains(original)
                        ? new Resolution(List.of(original), found.viaProxy(), found.spellings())
                        : found);
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public LoopContext loop() {
        return loop;
    }

    @Override
    public Quota quota() {
        return quota;
    }

    @Override
    public LastRoute lastRoute() {
        return lastRoute;
    }

    @Override
    public boolean isCut() {
        return cut;
    }

    @Override
    public void watch(Runnable check) {
        watchers.add(check);
    }

    @Override
    public void unwatch(Runnable check) {
        watchers.remove(check);
    }

    void policyChanged() {
        watchers.runAll();
    }

    void cut() {
        cut = true;
    }

    void release() {
        quota.closeConnection();
    }
}
