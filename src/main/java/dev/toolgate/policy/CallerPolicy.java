package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Suppliers;
import com.google.common.collect.ImmutableSet;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Everything that one snapshot says about one caller. Immutable. */
public final class CallerPolicy {
    private static final TunnelPlan INSPECT = new TunnelPlan.Inspect();
    private static final TunnelPlan RELAY =
            new TunnelPlan.Relay(Decisions.forwarded(Reason.NO_RULE_MATCHED, null, List.of()));
    private static final Decision UNKNOWN_CALLER =
            Decision.refusal(Reason.UNKNOWN_CALLER, 403, "the source address does not belong to exactly one known Pod");

    private final @Nullable Context context;
    private final @Nullable RuleIndex rules;
    private final Egress egress;
    private final List<Quarantine> quarantines;
    private final EngineOptions options;
    private final DestinationGuard guard;
    private final Supplier<Set<Host>> names = Suppliers.memoize(this::findNames);

    /** {@code context} is null for an unknown caller, and {@code rules} when no profile selects the caller. */
    CallerPolicy(
            @Nullable Context context,
            @Nullable RuleIndex rules,
            Egress egress,
            List<Quarantine> quarantines,
            EngineOptions options,
            DestinationGuard guard) {
        this.context = context;
        this.rules = rules;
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
        return context == null && !options.allowUnknownCallers() ? UNKNOWN_CALLER : null;
    }

    /** What the built-in guard alone says of an address. */
    public Reach guard(InetAddress address, int port) {
        Decision refusal = guard.check(address, port);
        return refusal == null ? Reach.UNRESTRICTED : Reach.refused(refusal, null);
    }

    /** Whether that address may be dialled for the destination. It is null if only a company proxy knows it. */
    public Reach reach(Destination destination, @Nullable InetAddress address) {
        Reach guarded = address == null ? Reach.UNRESTRICTED : guard(address, destination.port());
        return guarded.refusal() != null ? guarded : egress.judge(destination, address);
    }

    /** A refusal here holds for every address, so the name need not be resolved. */
    public Reach reachAtBest(Destination destination) {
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
        Decision refusal = refusal();
        if (refusal != null) {
            return new TunnelPlan.Close(refusal);
        }
        TunnelPlan plan = tlsByRules(destination);
        // Only inside inspected TLS can the caller be told why the host is unavailable.
        return plan instanceof TunnelPlan.Relay && unavailable(destination.host()) != null ? INSPECT : plan;
    }

    /** For a tunnel that carries neither TLS nor HTTP, or whose server speaks first. Never asks to inspect. */
    public TunnelPlan forOpaque(Destination destination) {
        Decision refusal = refusal(destination.host());
        if (refusal != null) {
            return new TunnelPlan.Close(refusal);
        }
        for (RuleIndex.Entry entry : lookup(destination.host(), destination.aliases())) {
            CompiledRule rule = entry.rule();
            if (entry.clause().coversPort(destination.port())) {
                if (rule.tls() == Actions.Tls.PASSTHROUGH) {
                    return passthrough(entry, destination);
                }
                if (rule.refuses()) {
                    return close(
                            Reason.NOT_INSPECTABLE,
                            entry,
                            destination,
                            "a rule must see this host's requests, but these bytes are neither HTTP nor TLS");
                }
            }
        }
        return RELAY;
    }

    public Evaluation match(Request request) {
        return match(request, Set.of());
    }

    /** {@code aliases} are those of the request's {@link Destination}. */
    public Evaluation match(Request request, Set<Host> aliases) {
        Host host = request.authority().host();
        Decision refusal = refusal(host);
        return refusal != null ? Evaluation.settled(refusal) : Evaluation.of(lookup(host, aliases), request, context);
    }

    private TunnelPlan tlsByRules(Destination destination) {
        for (RuleIndex.Entry entry : lookup(destination.host(), destination.aliases())) {
            if (entry.clause().coversPort(destination.port()) && entry.clause().coversScheme("https")) {
                CompiledRule rule = entry.rule();
                if (rule.tls() == null) {
                    return INSPECT;
                }
                return rule.tls() == Actions.Tls.PASSTHROUGH
                        ? passthrough(entry, destination)
                        : close(Reason.TLS_DENIED, entry, destination, "a rule denies TLS to this host");
            }
        }
        boolean selected = rules != null || !quarantines.isEmpty();
        return options.inspectAll() || (selected && destination.host().isAddress()) ? INSPECT : RELAY;
    }

    private @Nullable Decision refusal(Host host) {
        Decision refusal = refusal();
        return refusal != null ? refusal : unavailable(host);
    }

    private List<RuleIndex.Entry> lookup(Host host, Set<Host> aliases) {
        return rules == null ? List.of() : rules.lookup(host, aliases);
    }

    private Set<Host> findNames() {
        return Stream.concat(
                        egress.domains().flatMap(domain -> domain.exactName().stream()),
                        rules == null ? Stream.empty() : rules.restrainedNames().stream())
                .collect(ImmutableSet.toImmutableSet());
    }

    private TunnelPlan passthrough(RuleIndex.Entry entry, Destination destination) {
        return new TunnelPlan.Relay(
                Decisions.forwarded(Reason.TLS_PASSTHROUGH, entry.rule().ref(), List.of())
                        .along(trail(entry, destination)));
    }

    private TunnelPlan close(Reason reason, RuleIndex.Entry entry, Destination destination, String detail) {
        return new TunnelPlan.Close(
                Decisions.refusal(reason, 403, detail, entry.rule().ref()).along(trail(entry, destination)));
    }

    /** To an audit entry, a tunnel that its rule decided is a CONNECT. */
    private Trail trail(RuleIndex.Entry entry, Destination destination) {
        return new Trail(
                requireNonNull(context),
                new Request("CONNECT", "", destination.authority(), "", Headers.of()),
                List.of(new Step(entry.rule(), entry.clause(), Fit.NONE)));
    }
}
