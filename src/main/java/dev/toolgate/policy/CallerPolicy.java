package dev.toolgate.policy;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Streams;
import dev.toolgate.dns.SearchList;
import dev.toolgate.manifest.Pod;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.TunnelPlan;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.egress.EgressRules;
import dev.toolgate.policy.guard.HeldSecrets;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.RuleIndexCache;
import java.net.InetAddress;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Everything that one snapshot says about one caller. Immutable, and equal only to itself. {@link Engine} asks it. */
public final class CallerPolicy {
    private final @Nullable CallerContext context;
    private final List<RuleIndexCache.CompiledProfile> profiles;
    private final Optional<Verdict.Deny> refusal;
    private final PolicySet enforced;
    private final @Nullable PolicySet observed;
    private final EgressRules egress;
    private final List<Quarantine> quarantines;
    private final MarkReaders markReaders;
    private final EngineOptions options;
    private final BlockedAddresses blocked;
    private final String version;
    private final Supplier<Set<Host>> names = Suppliers.memoize(this::findNames);

    /** {@code context} is null for an unknown caller, and {@code observed} if no policy in observe mode selects it. */
    CallerPolicy(
            @Nullable CallerContext context,
            List<RuleIndexCache.CompiledProfile> profiles,
            Optional<Verdict.Deny> refusal,
            PolicySet enforced,
            @Nullable PolicySet observed,
            EgressRules egress,
            List<Quarantine> quarantines,
            MarkReaders markReaders,
            EngineOptions options,
            BlockedAddresses blocked,
            String version) {
        this.context = context;
        this.profiles = profiles;
        this.refusal = refusal;
        this.enforced = enforced;
        this.observed = observed;
        this.egress = egress;
        this.quarantines = quarantines;
        this.markReaders = markReaders;
        this.options = options;
        this.blocked = blocked;
        this.version = version;
    }

    /** The {@link Snapshot#policyVersion} of its snapshot. */
    public String version() {
        return version;
    }

    /** Null for an unknown caller. */
    public @Nullable Pod pod() {
        return context == null ? null : context.pod();
    }

    /** Null unless one of the caller's guards looks for secrets. */
    public @Nullable SecretScanner secrets() {
        return context == null ? null : context.secrets();
    }

    /** As {@link #secrets}, whether or not a guard looks for them. Each call builds it anew. */
    public SecretScanner heldSecrets() {
        return context == null
                ? SecretScanner.KNOWN_FORMATS
                : HeldSecrets.scanner(context, profiles.stream().map(RuleIndexCache.CompiledProfile::profile));
    }

    /** The names whose addresses bear on a verdict about a bare address. */
    public Set<Host> names() {
        return names.get();
    }

    /** The best verdict that the name could get, whichever addresses it has. */
    public EgressVerdict reachAtBest(Destination destination) {
        return egress.atBest(destination);
    }

    /** The search list of the Pod itself; null if the gateway's applies. */
    public @Nullable SearchList searchList() {
        return context == null ? null : options.searchListOf(context.pod());
    }

    /** Whether DNS may be asked for that full name on this caller's behalf. A question carries data out too. */
    public boolean mayLookUp(Host full) {
        return forLookup(full) instanceof Verdict.Allow;
    }

    Verdict forLookup(Host full) {
        Optional<Verdict.Deny> refused = refusal.or(() -> quarantines.stream()
                .filter(Quarantine::closesTheNetwork)
                .map(Quarantine::denial)
                .findFirst());
        if (refused.isPresent()) {
            return refused.get();
        }
        return full.isStdio() || egress.couldAllow(full)
                ? Verdict.Allow.of(Reason.RULES_PASSED)
                : Verdict.Deny.blocked(Reason.LOOKUP_DENIED, 403, "no TrafficPolicy rule could allow " + full);
    }

    /** What may be listed by the server that takes its calls at that request's URL; null if no guard has a say. */
    public @Nullable ListPolicy lists(Request request, Set<Host> aliases, @Nullable InetAddress address) {
        // A list can come on a GET stream, but what it may show depends on what can be posted.
        return match(request.asPost(), new Destination(request.authority(), aliases, address))
                .lists();
    }

    /** The verdict on that request if it had no body. It needs nothing fetched, and has no effects. */
    public Verdict judgeHead(Request request, Destination destination) {
        return match(request, destination).judgeAlone();
    }

    @Nullable
    CallerContext context() {
        return context;
    }

    /** Whether the caller's marks could turn a verdict on that host. */
    boolean readsMarks(Host host) {
        return markReaders.cover(host) && refusal.isEmpty();
    }

    /** Why everything that this caller sends is refused, if it is. */
    Optional<Verdict.Deny> refusal() {
        return refusal;
    }

    EgressVerdict checkBlocked(InetAddress address, int port) {
        return blocked.check(address, port);
    }

    /** Whether that address may be dialled for the destination. With none, only rules that go by name can match. */
    public EgressVerdict reach(Destination destination, @Nullable InetAddress address) {
        return reach(destination, address, Set.of());
    }

    /** The other names whose addresses a TrafficPolicy would reject the destination at. */
    Set<Host> rejectedNames(Destination destination) {
        return egress.rejectedNames(destination);
    }

    /** {@code sharing} are those of the {@link #rejectedNames} that resolve to the address. */
    EgressVerdict reach(Destination destination, @Nullable InetAddress address, Set<Host> sharing) {
        EgressVerdict builtIn =
                address == null ? EgressVerdict.UNRESTRICTED : checkBlocked(address, destination.port());
        return builtIn.allowed() ? egress.judge(destination, address, sharing) : builtIn;
    }

    /** For a tunnel that carries TLS. The host is an address when neither the tunnel nor SNI gave a name. */
    TunnelPlan forTls(Destination destination) {
        if (destination.host().isStdio()) {
            return TunnelPlan.INSPECT; // there is no TLS server to relay to
        }
        TunnelPlan plan = enforced.forTls(
                destination,
                options.inspectAll()
                        || (!quarantines.isEmpty() && destination.host().isAddress()));
        // Only inside inspected TLS can the caller be told why the host is unavailable.
        if (plan instanceof Verdict.Allow && refusal(destination).isPresent()) {
            return TunnelPlan.INSPECT;
        }
        return observed == null ? plan : watched(plan, observed.forTls(destination, options.inspectAll()));
    }

    /** For a tunnel that carries neither TLS nor HTTP, or whose server speaks first. Never asks to inspect. */
    TunnelPlan forOpaque(Destination destination) {
        Optional<Verdict.Deny> refused = refusal(destination);
        if (refused.isPresent()) {
            return refused.get();
        }
        TunnelPlan plan = enforced.forOpaque(destination);
        return observed == null ? plan : watched(plan, observed.forOpaque(destination));
    }

    /** The route among addresses that may all be reached, as the profiles' TCP rules leave it. */
    Routing route(Destination asked, List<InetAddress> addresses, boolean viaProxy, EgressVerdict reach) {
        List<InetAddress> alike = enforced.alike(addresses, asked.port(), viaProxy);
        Destination destination =
                new Destination(asked.authority(), asked.aliases(), alike.isEmpty() ? null : alike.get(0));
        Verdict.Deny closed = enforced.closes(destination);
        return closed == null
                ? new Route(destination, alike, viaProxy, reach)
                : new Routing.Unreachable(destination.address(), reach, closed);
    }

    HeadMatch match(Request request, Destination destination) {
        Optional<Verdict.Deny> refused = refusal(destination);
        return refused.isPresent()
                ? new HeadMatch(request, HeadVerdict.settled(refused.get()), null, options)
                : new HeadMatch(
                        request,
                        enforced.match(request, destination),
                        observed == null ? null : observed.match(request, destination),
                        options);
    }

    /** The most that any reply from that host can need. */
    ReplyMode replyMode(Host host, Set<Host> aliases) {
        if (enforced.hasGuardOn(host, aliases)) {
            return ReplyMode.FILTER;
        }
        return observed != null && observed.hasGuardOn(host, aliases) ? ReplyMode.WATCH : ReplyMode.NONE;
    }

    /** Observing needs to see requests, so it inspects what no rule has asked to be left alone. */
    private static TunnelPlan watched(TunnelPlan plan, TunnelPlan ifEnforced) {
        if (!(plan instanceof Verdict.Allow relay)) {
            return plan;
        }
        if (ifEnforced instanceof Verdict.Deny close) {
            return relay.withDecision(relay.decision().withObserved(close.decision()));
        }
        return ifEnforced instanceof TunnelPlan.Inspect && relay.decision().reason() != Reason.TLS_PASSTHROUGH
                ? ifEnforced
                : plan;
    }

    /** The refusal of this caller, or of a host that an invalid policy names. */
    private Optional<Verdict.Deny> refusal(Destination destination) {
        for (Quarantine quarantine : quarantines) {
            if (quarantine.covers(destination)) {
                return Optional.of(quarantine.denial());
            }
        }
        return refusal;
    }

    private Set<Host> findNames() {
        return Streams.concat(
                        Stream.concat(
                                        egress.domains(),
                                        quarantines.stream()
                                                .flatMap(quarantine -> quarantine.scope().domains().stream()))
                                .flatMap(domain -> domain.exactName().stream()),
                        enforced.names(),
                        requireNonNullElse(observed, PolicySet.NONE).names())
                .collect(ImmutableSet.toImmutableSet());
    }
}
