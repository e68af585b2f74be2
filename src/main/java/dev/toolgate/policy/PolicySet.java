package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.Actions;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The profiles and guards that are applied together to one caller: those enforced, or those as observe mode sees it. */
final class PolicySet {
    static final PolicySet NONE = new PolicySet(null, null, List.of());
    static final TunnelPlan INSPECT = new TunnelPlan.Inspect();

    private static final Decision NO_RULE_MATCHED = Decisions.forwarded(Reason.NO_RULE_MATCHED, null, List.of());
    private static final TunnelPlan RELAY = new TunnelPlan.Relay(NO_RULE_MATCHED);
    private static final HeadVerdict UNGOVERNED = HeadVerdict.settled(NO_RULE_MATCHED);
    private static final HeadVerdict AMBIGUOUS_PATH = HeadVerdict.settled(Decision.refusal(
            Reason.AMBIGUOUS_PATH,
            400,
            "the path holds #, a backslash or a .. segment, which servers read differently"));
    private static final String OPAQUE =
            "a rule must see this host's requests, but these bytes are neither HTTP nor TLS";

    private final @Nullable CallerContext context;
    private final @Nullable RuleIndex rules;
    private final List<CompiledToolGuard> guards;

    /** {@code rules} is null when no profile selects the caller. */
    PolicySet(@Nullable CallerContext context, @Nullable RuleIndex rules, List<CompiledToolGuard> guards) {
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
                guards.stream().flatMap(CompiledToolGuard::names));
    }

    TunnelPlan forTls(Destination destination, boolean inspectAll) {
        TunnelPlan plan = tlsByRules(destination, inspectAll);
        return plan instanceof TunnelPlan.Relay
                        && guardOf(destination, matcher -> matcher.coversScheme("https")) != null
                ? INSPECT
                : plan;
    }

    TunnelPlan forOpaque(Destination destination) {
        CompiledToolGuard guard = guardOf(destination, matcher -> true);
        if (guard != null) {
            return new TunnelPlan.Close(Decisions.refusal(Reason.NOT_INSPECTABLE, 403, OPAQUE, guard.ref(null)));
        }
        for (RuleIndex.Entry entry : lookup(destination.host(), destination.aliases())) {
            if (entry.matcher().coversPort(destination.port())) {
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

    HeadVerdict assess(Request request, Set<Host> aliases) {
        Host host = request.authority().host();
        List<RuleIndex.Entry> entries = lookup(host, aliases);
        if (context == null || (entries.isEmpty() && guards.isEmpty())) {
            return UNGOVERNED;
        }
        RequestTarget target = new RequestTarget(request);
        if (target.isAmbiguous()
                && Stream.concat(
                                entries.stream().map(RuleIndex.Entry::matcher),
                                guards.stream().flatMap(guard -> guard.naming(host, aliases)))
                        .anyMatch(RequestMatcher::hasPaths)) {
            return AMBIGUOUS_PATH;
        }
        ChainMatch chain = ChainMatch.of(entries, request, target);
        List<CompiledToolGuard> matching = guards.isEmpty()
                ? guards
                : guards.stream()
                        .filter(guard -> guard.naming(host, aliases)
                                .anyMatch(
                                        matcher -> matcher.fit(request, target).atLeast(MatchStrength.LOOSE)))
                        .toList();
        List<MatchedRule> judging = chain.judging();
        boolean guarded = !matching.isEmpty() && (chain.ending().forwards() || !judging.isEmpty());
        return new HeadVerdict(
                judging,
                chain.ending().along(chain.trail(context, request)),
                guarded ? new GuardEvaluator(matching, context, request) : null);
    }

    private TunnelPlan tlsByRules(Destination destination, boolean inspectAll) {
        for (RuleIndex.Entry entry : lookup(destination.host(), destination.aliases())) {
            if (entry.matcher().coversPort(destination.port())
                    && entry.matcher().coversScheme("https")) {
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

    private @Nullable CompiledToolGuard guardOf(Destination destination, Predicate<RequestMatcher> covers) {
        for (CompiledToolGuard guard : guards) {
            if (guard.naming(destination.host(), destination.aliases())
                    .anyMatch(matcher -> matcher.coversPort(destination.port()) && covers.test(matcher))) {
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
    private MatchedRules trail(RuleIndex.Entry entry, Destination destination) {
        return new MatchedRules(
                requireNonNull(context),
                new Request("CONNECT", "", destination.authority(), "", Headers.of()),
                List.of(new MatchedRule(entry.rule(), entry.matcher(), MatchStrength.NONE)),
                true);
    }
}
