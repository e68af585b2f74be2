package dev.toolgate.policy;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Streams;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Everything that one snapshot says about one caller. Immutable. */
public final class CallerPolicy {
    private final @Nullable CallerContext context;
    private final @Nullable Decision refusal;
    private final PolicySet enforced;
    private final @Nullable PolicySet observed;
    private final EgressRules egress;
    private final List<Quarantine> quarantines;
    private final EngineOptions options;
    private final BlockedAddresses guard;
    private final Supplier<Set<Host>> names = Suppliers.memoize(this::findNames);

    /** {@code context} is null for an unknown caller, and {@code observed} if no policy in observe mode selects it. */
    CallerPolicy(
            @Nullable CallerContext context,
            @Nullable Decision refusal,
            PolicySet enforced,
            @Nullable PolicySet observed,
            EgressRules egress,
            List<Quarantine> quarantines,
            EngineOptions options,
            BlockedAddresses guard) {
        this.context = context;
        this.refusal = refusal;
        this.enforced = enforced;
        this.observed = observed;
        this.egress = egress;
        this.quarantines = quarantines;
        this.options = options;
        this.guard = guard;
    }

    /** Null for an unknown caller. */
    public @Nullable Pod pod() {
        return context == null ? null : context.pod();
    }

    /** The refusal of everything this caller sends, or null. */
    public @Nullable Decision refusal() {
        return refusal;
    }

    /** What the built-in guard alone says of an address. */
    public EgressVerdict guard(InetAddress address, int port) {
        Decision refusal = guard.check(address, port);
        return refusal == null ? EgressVerdict.UNRESTRICTED : EgressVerdict.refused(refusal, null);
    }

    /** Whether that address may be dialled for the destination. It is null if only a company proxy knows it. */
    public EgressVerdict reach(Destination destination, @Nullable InetAddress address) {
        EgressVerdict guarded = address == null ? EgressVerdict.UNRESTRICTED : guard(address, destination.port());
        return guarded.refusal() != null ? guarded : egress.judge(destination, address);
    }

    /** A refusal here holds for every address, so the name need not be resolved. */
    public EgressVerdict reachAtBest(Destination destination) {
        return egress.atBest(destination);
    }

    /** The names whose addresses bear on a decision about a bare address. */
    public Set<Host> names() {
        return names.get();
    }

    /** The refusal of a host that an invalid policy names, or null. */
    public @Nullable Decision unavailable(Host host) {
        for (Quarantine quarantine : quarantines) {
            if (quarantine.covers(host)) {
                return quarantine.decision();
            }
        }
        return null;
    }

    /** For a tunnel that carries TLS. The host is an address when neither the tunnel nor SNI gave a name. */
    public TunnelPlan forTls(Destination destination) {
        if (refusal != null) {
            return new TunnelPlan.Close(refusal);
        }
        TunnelPlan plan = enforced.forTls(
                destination,
                options.inspectAll()
                        || (!quarantines.isEmpty() && destination.host().isAddress()));
        // Only inside inspected TLS can the caller be told why the host is unavailable.
        if (plan instanceof TunnelPlan.Relay && unavailable(destination.host()) != null) {
            return PolicySet.INSPECT;
        }
        return observed == null ? plan : watched(plan, observed.forTls(destination, options.inspectAll()));
    }

    /** For a tunnel that carries neither TLS nor HTTP, or whose server speaks first. Never asks to inspect. */
    public TunnelPlan forOpaque(Destination destination) {
        Decision refusal = refusal(destination.host());
        if (refusal != null) {
            return new TunnelPlan.Close(refusal);
        }
        TunnelPlan plan = enforced.forOpaque(destination);
        return observed == null ? plan : watched(plan, observed.forOpaque(destination));
    }

    public Evaluation match(Request request) {
        return match(request, Set.of());
    }

    /** {@code aliases} are those of the request's {@link Destination}. */
    public Evaluation match(Request request, Set<Host> aliases) {
        Decision refusal = refusal(request.authority().host());
        return new Evaluation(
                refusal == null ? enforced.assess(request, aliases) : HeadVerdict.settled(refusal),
                observed == null ? null : observed.assess(request, aliases),
                request.headers(),
                options);
    }

    /** The most that any reply from that host can need. */
    public ReplyMode replyMode(Host host, Set<Host> aliases) {
        if (enforced.hasGuardOn(host, aliases)) {
            return ReplyMode.FILTER;
        }
        return observed != null && observed.hasGuardOn(host, aliases) ? ReplyMode.WATCH : ReplyMode.NONE;
    }

    /** What may be listed by the server that takes its calls at that request's URL; null if no guard has a say. */
    public @Nullable ListPolicy listings(Request request, Set<Host> aliases) {
        if (context == null || !(enforced.hasGuards() || (observed != null && observed.hasGuards()))) {
            return null;
        }
        // A list can come on a GET stream, but what it may show depends on what can be posted.
        Request call = new Request("POST", request.scheme(), request.authority(), request.target(), request.headers());
        HeadVerdict assessment = enforced.assess(call, aliases);
        GuardEvaluator watching =
                observed == null ? null : observed.assess(call, aliases).guarding();
        if (assessment.guarding() == null && watching == null) {
            return null;
        }
        return new ListPolicy(
                assessment,
                watching == null ? List.of() : watching.guards(),
                requireNonNullElse(assessment.guarding(), new GuardEvaluator(List.of(), context, call)));
    }

    /** Observing needs to see requests, so it inspects what no rule has asked to be left alone. */
    private static TunnelPlan watched(TunnelPlan plan, TunnelPlan ifEnforced) {
        if (!(plan instanceof TunnelPlan.Relay relay)) {
            return plan;
        }
        if (ifEnforced instanceof TunnelPlan.Close close) {
            return new TunnelPlan.Relay(relay.decision().observed(close.decision()));
        }
        return ifEnforced instanceof TunnelPlan.Inspect && relay.decision().reason() != Reason.TLS_PASSTHROUGH
                ? ifEnforced
                : plan;
    }

    private @Nullable Decision refusal(Host host) {
        return refusal != null ? refusal : unavailable(host);
    }

    private Set<Host> findNames() {
        return Streams.concat(
                        egress.domains().flatMap(domain -> domain.exactName().stream()),
                        enforced.names(),
                        requireNonNullElse(observed, PolicySet.NONE).names())
                .collect(ImmutableSet.toImmutableSet());
    }
}
