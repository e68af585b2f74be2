package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.egress.EgressRules;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.guard.HeldSecrets;
import dev.toolgate.policy.index.Inventory;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.profile.RuleIndexCache;
import java.net.InetAddress;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The Pods and policies in force at one moment. Immutable to its users, and safe to share between threads. The next
 * snapshot costs only what its change touches.
 */
public final class Snapshot {
    private static final Verdict.Deny NOT_READY =
            Verdict.Deny.blocked(Reason.NOT_READY, 503, "the gateway has not loaded its policy yet");
    private static final Verdict.Deny UNKNOWN_CALLER = Verdict.Deny.blocked(
            Reason.UNKNOWN_CALLER, 403, "the source address does not belong to exactly one known Pod");
    private static final Verdict.Deny OWNER_CHANGED = Verdict.Deny.blocked(
            Reason.UNKNOWN_CALLER, 403, "the source address has changed owner since this connection was opened");

    private static final Verdict.Deny POD_BLOCKED =
            Verdict.Deny.blocked(Reason.POD_BLOCKED, 403, "this Pod is cut off by its label " + Pod.BLOCKED);

    /** What one snapshot hands on to the next, unchanged for as long as the policies are. */
    private record Shared(
            EngineOptions options,
            BlockedAddresses blocked,
            RuleIndexCache chains,
            PolicyVersion version,
            CallerPolicy unknownCallers,
            CallerPolicy formerOwners) {
        static Shared of(
                EngineOptions options,
                BlockedAddresses blocked,
                RuleIndexCache chains,
                PolicyVersion version,
                Optional<Verdict.Deny> unknownCallers) {
            Function<Optional<Verdict.Deny>, CallerPolicy> stranger = refusal -> new CallerPolicy(
                    null,
                    List.of(),
                    refusal,
                    PolicySet.NONE,
                    null,
                    EgressRules.NONE,
                    List.of(),
                    MarkReaders.NONE,
                    options,
                    blocked,
                    version.text());
            return new Shared(
                    options,
                    blocked,
                    chains,
                    version,
                    stranger.apply(unknownCallers),
                    stranger.apply(Optional.of(OWNER_CHANGED)));
        }

        Shared at(PolicyVersion next) {
            return next.text().equals(version.text())
                    ? this
                    : of(options, blocked, chains, next, unknownCallers.refusal());
        }
    }

    private final Shared shared;
    private final Inventory inventory;
    private final Selectors selectors;
    // Filled on first use, so a change costs nothing for a Pod that stays silent. Only known Pods add entries.
    private final Map<InetAddress, CallerPolicy> callers = new ConcurrentHashMap<>();

    private Snapshot(Shared shared, Inventory inventory, Selectors selectors) {
        this.shared = shared;
        this.inventory = inventory;
        this.selectors = selectors;
    }

    public static Snapshot of(Collection<? extends Manifest> objects, EngineOptions options, BlockedAddresses blocked) {
        return empty(options, blocked, options.allowUnknownCallers() ? Optional.empty() : Optional.of(UNKNOWN_CALLER))
                .only(objects);
    }

    /** Stands in until the policy is loaded, and refuses everyone. */
    public static Snapshot notReady(EngineOptions options, BlockedAddresses blocked) {
        return empty(options, blocked, Optional.of(NOT_READY));
    }

    private static Snapshot empty(
            EngineOptions options, BlockedAddresses blocked, Optional<Verdict.Deny> unknownCallers) {
        return new Snapshot(
                Shared.of(options, blocked, new RuleIndexCache(), PolicyVersion.EMPTY, unknownCallers),
                Inventory.EMPTY,
                Selectors.EMPTY);
    }

    /** Puts that version of an object in force. An {@link dev.toolgate.manifest.InvalidObject} closes its scope. */
    public Snapshot with(Manifest written) {
        String system = shared.options().systemNamespace();
        Manifest object = written instanceof TrafficPolicy policy ? policy.under(system) : written;
        Snapshot rest = without(object.id());
        return new Snapshot(
                shared.at(rest.shared.version().with(object)),
                rest.inventory.with(object),
                rest.selectors.with(object, system));
    }

    public Snapshot without(ObjectId id) {
        Manifest object = inventory.get(id);
        return object == null
                ? this
                : new Snapshot(
                        shared.at(shared.version().without(object)), inventory.without(object), selectors.without(id));
    }

    /** A snapshot with the same options, and those objects in place of its own. */
    public Snapshot only(Collection<? extends Manifest> objects) {
        Snapshot snapshot = new Snapshot(shared.at(PolicyVersion.EMPTY), Inventory.EMPTY, Selectors.EMPTY);
        for (Manifest object : objects) {
            snapshot = snapshot.with(object);
        }
        return snapshot;
    }

    /** Gives Pods their marks, which are by {@link Pod#key}. */
    public Snapshot withMarks(Map<String, List<Mark>> marks) {
        Snapshot marked = this;
        for (Map.Entry<String, List<Mark>> entry : marks.entrySet()) {
            Pod pod = pod(entry.getKey());
            marked = pod == null ? marked : marked.with(pod.with(entry.getValue()));
        }
        return marked;
    }

    /** The Pod with that {@link Pod#key}, if it still exists. */
    public @Nullable Pod pod(String key) {
        return inventory.get(Pod.idOf(key)) instanceof Pod pod && pod.key().equals(key) ? pod : null;
    }

    /** Whether any policy leaves or reads marks. */
    public boolean usesMarks() {
        return !selectors.usingMarks().isEmpty();
    }

    /** Whether any profile has an audit entry. */
    public boolean audits() {
        return !selectors.auditing().isEmpty();
    }

    /** A digest of the policies and ConfigMaps in force, the same wherever and whenever they are the same. */
    public String policyVersion() {
        return shared.version().text();
    }

    public EngineOptions options() {
        return shared.options();
    }

    public Inventory inventory() {
        return inventory;
    }

    /** The policy for whoever connects from that address, known or not. */
    public CallerPolicy policyFor(InetAddress source) {
        CallerPolicy known = callers.get(source);
        if (known != null) {
            return known;
        }
        Pod pod = inventory.owner(source);
        return pod == null
                ? shared.unknownCallers()
                : callers.computeIfAbsent(source, address -> policyFor(pod, address));
    }

    /**
     * The policy for a connection, which belongs to the Pod that opened it and never to a later owner of its address.
     *
     * @param uid that Pod's, as {@link #uidAt} gave it then
     */
    public CallerPolicy policyFor(InetAddress source, String uid) {
        CallerPolicy policy = policyFor(source);
        return uidOf(policy.pod()).equals(uid) ? policy : shared.formerOwners();
    }

    /** The policy for a caller that is no known Pod. */
    public CallerPolicy policyForUnknown() {
        return shared.unknownCallers();
    }

    /** The policy for a caller whose Pod has gone. */
    public CallerPolicy policyForFormerOwner() {
        return shared.formerOwners();
    }

    /** The uid of the Pod that owns the address; empty if none does, or it has none. */
    public String uidAt(InetAddress source) {
        return uidOf(inventory.owner(source));
    }

    private static String uidOf(@Nullable Pod pod) {
        return pod == null ? "" : pod.uid();
    }

    /** The valid policies of every kind that select the Pod, in no order. */
    public Stream<Policy> selecting(Pod pod) {
        return selectors.selecting(pod);
    }

    /** The policy that such a Pod would have, whether or not it exists. */
    public CallerPolicy policyFor(Pod pod, InetAddress source) {
        List<RuleIndexCache.CompiledProfile> profiles = selectors.profiles().selecting(pod);
        List<CompiledToolGuard> guards = selectors.guards().selecting(pod);
        CallerContext context = new CallerContext(pod, source, inventory, shared.options());
        if (guards.stream().anyMatch(guard -> guard.manifest().secrets().areLookedFor())) {
            context = context.with(
                    HeldSecrets.scanner(context, profiles.stream().map(RuleIndexCache.CompiledProfile::profile)));
        }
        List<RuleIndexCache.CompiledProfile> enforcing = profiles.stream()
                .filter(compiled -> !compiled.profile().annotations().observing())
                .toList();
        Map<Boolean, List<CompiledToolGuard>> guardsByObserving = guards.stream()
                .sorted(CompiledToolGuard.ORDER)
                .collect(Collectors.partitioningBy(
                        guard -> guard.manifest().annotations().observing()));
        List<CompiledToolGuard> observing = requireNonNull(guardsByObserving.get(true));
        return new CallerPolicy(
                context,
                profiles,
                pod.isBlocked() ? Optional.of(POD_BLOCKED) : Optional.empty(),
                policySet(context, enforcing, requireNonNull(guardsByObserving.get(false))),
                // An observed profile is run in its place among the enforced ones, whose bypass may come first.
                enforcing.size() == profiles.size() && observing.isEmpty()
                        ? null
                        : policySet(context, profiles, observing),
                new EgressRules(
                        trafficPolicies(pod),
                        source,
                        inventory,
                        shared.options().searchListOf(pod)),
                selectors.quarantines(pod),
                new MarkReaders(selectors.markReaders().selecting(pod)),
                shared.options(),
                shared.blocked(),
                policyVersion());
    }

    private PolicySet policySet(
            CallerContext context, List<RuleIndexCache.CompiledProfile> profiles, List<CompiledToolGuard> guards) {
        return new PolicySet(
                context, profiles.isEmpty() ? null : shared.chains().of(profiles), guards);
    }

    /** Those that select the Pod, in the order in which they are asked. */
    public List<ToolGuard> guards(Pod pod) {
        return selectors.guards().selecting(pod).stream()
                .sorted(CompiledToolGuard.ORDER)
                .map(CompiledToolGuard::manifest)
                .toList();
    }

    /** Whether no packet may leave or reach the Pod. */
    public boolean isCutOff(Pod pod) {
        return pod.isBlocked() || selectors.quarantines(pod).stream().anyMatch(Quarantine::closesTheNetwork);
    }

    /** Those that select the Pod, in the order of the chain. */
    public List<SecurityProfile> profiles(Pod pod) {
        return selectors.profiles().selecting(pod).stream()
                .map(RuleIndexCache.CompiledProfile::profile)
                .sorted(SecurityProfile.ORDER)
                .toList();
    }

    /** Those that select the Pod, in the order in which they are asked. */
    public List<TrafficPolicy> trafficPolicies(Pod pod) {
        return selectors.traffic().selecting(pod).stream()
                .map(policy -> policy.seenFrom(pod))
                .sorted(TrafficPolicy.ORDER)
                .toList();
    }
}
