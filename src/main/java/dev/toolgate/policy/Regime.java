package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.Actions;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The profiles and guards that are applied together to one caller: those enforced, or those as observe mode sees it. */
final class Regime {
    static final Regime NONE = new Regime(null, null, List.of());
    static final TunnelPlan INSPECT = new TunnelPlan.Inspect();

    private static final Decision NO_RULE_MATCHED = Decisions.forwarded(Reason.NO_RULE_MATCHED, null, List.of());
    private static final TunnelPlan RELAY = new TunnelPlan.Relay(NO_RULE_MATCHED);
    private static final Assessment UNGOVERNED = Assessment.settled(NO_RULE_MATCHED);
    private static final Assessment AMBIGUOUS_PATH = Assessment.settled(Decision.refusal(
            Reason.AMBIGUOUS_PATH,
            400,
            "the path holds #, a backslash or a .. segment, which servers read differently"));
    private static final String OPAQUE =
            "a rule must see this host's requests, but these bytes are neither HTTP nor TLS";

    private final @Nullable Context context;
    private final @Nullable RuleIndex rules;
    private final List<Guard> guards;

    /** {@code rules} is null when no profile selects the caller. */
    Regime(@Nullable Context context, @Nullable RuleIndex rules, List<Guard> guards) {
        this.context = context;
        this.rules = rules;
        this.guards = guards;
    }

    boolean hasGuards() {
        return !guards.isEmpty();
    }

    boolean hasGuardOn(Host host, Set<Host> aliases) {
        return hasGuards()
                && guards.stream()
                        .anyMatch(guard -> guard.naming(host, aliases).findAny().isPresent());
    }

    Stream<Host> names() {
        return Stream.concat(
                rules == null ? Stream.empty() : rules.restrainedNames().stream(),
                guards.stream().flatMap(Guard::names));
    }

    TunnelPlan forTls(Destination destination, boolean inspectAll) {
        TunnelPlan plan = tlsByRules(destination, inspectAll);
        return plan instanceof TunnelPlan.Relay && guardOf(destination, clause -> clause.coversScheme("https")) != null
                ? INSPECT
                : plan;
    }

    TunnelPlan forOpaque(Destination destination) {
        Guard guard = guardOf(destination, clause -> true);
        if (guard != null) {
            return new TunnelPlan.Close(Decisions.refusal(Reason.NOT_INSPECTABLE, 403, OPAQUE, guard.ref(null)));
        }
        for (RuleIndex.Entry entry : lookup(destination.host(), destination.aliases())) {
            if (entry.clause().coversPort(destination.port())) {
                if (entry.rule().tls() == Actions.Tls.PASSTHROUGH) {
                    return passthrough(entry, destination);
                }
                if (entry.rule().refuses()) {
                    return close(Reason.NOT_INSPECTABLE, entry, destination, OPAQUE);
                }
            }
        }
        return RELAY;
    }

    Assessment assess(Request request, Set<Host> aliases) {
        Host host = request.authority().host();
        List<RuleIndex.Entry> entries = lookup(host, aliases);
        if (context == null || (entries.isEmpty() && guards.isEmpty())) {
            return UNGOVERNED;
        }
        Target target = new Target(request);
        if (target.isAmbiguous()
                && Stream.concat(
                                entries.stream().map(RuleIndex.Entry::clause),
                                guards.stream().flatMap(guard -> guard.naming(host, aliases)))
                        .anyMatch(Clause::hasPaths)) {
            return AMBIGUOUS_PATH;
        }
        Walk walk = Walk.of(entries, request, target);
        List<Guard> matching = guards.isEmpty()
                ? guards
                : guards.stream()
                        .filter(guard -> guard.naming(host, aliases)
                                .anyMatch(clause -> clause.fit(request, target).atLeast(Fit.LOOSE)))
                        .toList();
        List<Step> judging = walk.judging();
        boolean guarded = !matching.isEmpty() && (walk.ending().forwards() || !judging.isEmpty());
        return new Assessment(
                judging,
                walk.ending().along(walk.trail(context, request)),
                guarded ? new Guarding(matching, context, request) : null);
    }

    private TunnelPlan tlsByRules(Destination destination, boolean inspectAll) {
        for (RuleIndex.Entry entry : lookup(destination.host(), destination.aliases())) {
            if (entry.clause().coversPort(destination.port()) && entry.clause().coversScheme("https")) {
                if (entry.rule().tls() == null) {
                    return INSPECT;
                }
                return entry.rule().tls() == Actions.Tls.PASSTHROUGH
                        ? passthrough(entry, destination)
                        : close(Reason.TLS_DENIED, entry, destination, "a rule denies TLS to this host");
            }
        }
        boolean selected = rules != null || !guards.isEmpty();
        return inspectAll || (selected && destination.host().isAddress()) ? INSPECT : RELAY;
    }

    private @Nullable Guard guardOf(Destination destination, Predicate<Clause> covers) {
        for (Guard guard : guards) {
            if (guard.naming(destination.host(), destination.aliases())
                    .anyMatch(clause -> clause.coversPort(destination.port()) && covers.test(clause))) {
                return guard;
            }
        }
        return null;
    }

    private List<RuleIndex.Entry> lookup(Host host, Set<Host> aliases) {
        return rules == null ? List.of() : rules.lookup(host, aliases);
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
                List.of(new Step(entry.rule(), entry.clause(), Fit.NONE)),
                true);
    }
}
