package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.Actions;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.PendingAudit;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.TunnelPlan;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.guard.GuardEvaluator;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import dev.toolgate.policy.profile.ChainMatch;
import dev.toolgate.policy.profile.MatchedRule;
import dev.toolgate.policy.profile.RuleIndex;
import dev.toolgate.policy.profile.TcpEntry;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The profiles and guards that are applied together to one caller: those enforced, or those as observe mode sees it. */
final class PolicySet {
    static final PolicySet NONE = new PolicySet(null, null, List.of());
    private static final Verdict NO_RULE_MATCHED = Verdict.Allow.of(Reason.NO_RULE_MATCHED);
    private static final HeadVerdict UNGOVERNED = HeadVerdict.settled(NO_RULE_MATCHED);
    private static final HeadVerdict AMBIGUOUS_PATH = HeadVerdict.settled(Verdict.Deny.blocked(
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
        for (CompiledToolGuard guard : guards) {
            if (!guard.naming(host, aliases).isEmpty()) {
                return true;
            }
        }
        return false;
    }

    Stream<Host> names() {
        return Stream.concat(
                rules == null ? Stream.empty() : rules.restrainedNames().stream(),
                guards.stream().flatMap(CompiledToolGuard::names));
    }

    TunnelPlan forTls(Destination destination, boolean inspectAll) {
        TunnelPlan plan = tlsByRules(destination, inspectAll);
        return plan instanceof Verdict.Allow && guardOf(destination, matcher -> matcher.coversScheme("https")) != null
                ? TunnelPlan.INSPECT
                : plan;
    }

    Verdict forOpaque(Destination destination) {
        CompiledToolGuard guard = guardOf(destination, matcher -> true);
        if (guard != null) {
            return Verdict.Deny.blocked(Reason.NOT_INSPECTABLE, 403, OPAQUE).withRule(guard.ref(null));
        }
        TcpEntry end = end(destination);
        if (end != null && !end.rule().allow()) {
            return end.denial(); // a Passthrough outranks it only for TLS
        }
        for (RuleIndex.Entry entry : lookup(destination, end)) {
            if (entry.matcher().coversPort(destination.port())) {
                if (entry.rule().tls() == Actions.Tls.PASSTHROUGH) {
                    return passthrough(entry, destination);
                }
                if (entry.rule().refuses()) {
                    return close(Reason.NOT_INSPECTABLE, entry, destination, OPAQUE);
                }
            }
        }
        return end == null ? NO_RULE_MATCHED : end.verdict();
    }

    List<InetAddress> alike(List<InetAddress> addresses, int port, boolean viaProxy) {
        return rules == null ? addresses : rules.alike(addresses, port, viaProxy);
    }

    /** The denial by a TCP rule that no earlier rule could prevent, whatever is sent. */
    Verdict.@Nullable Deny closes(Destination destination) {
        TcpEntry end = end(destination);
        return end != null && !end.rule().allow() && lookup(destination, end).isEmpty() ? end.denial() : null;
    }

    HeadVerdict match(Request request, Destination destination) {
        Host host = destination.host();
        Set<Host> aliases = destination.aliases();
        TcpEntry end = end(destination);
        List<RuleIndex.Entry> entries = lookup(destination, end);
        if (context == null || (entries.isEmpty() && guards.isEmpty() && end == null)) {
            return UNGOVERNED;
        }
        RequestTarget target = new RequestTarget(request);
        if (target.isAmbiguous()
                && Stream.concat(
                                entries.stream().map(RuleIndex.Entry::matcher),
                                guards.stream().flatMap(guard -> guard.naming(host, aliases).stream()))
                        .anyMatch(RequestMatcher::hasPaths)) {
            return AMBIGUOUS_PATH;
        }
        ChainMatch chain = ChainMatch.of(entries, end, context, request, target);
        List<CompiledToolGuard> matching = new ArrayList<>(0);
        for (CompiledToolGuard guard : guards) {
            if (guard.matches(request, target, aliases)) {
                matching.add(guard);
            }
        }
        boolean guarded = !matching.isEmpty() && (chain.ending() instanceof Verdict.Allow || chain.needsBody());
        return new HeadVerdict(chain, guarded ? new GuardEvaluator(matching, context, request, aliases) : null);
    }

    private TunnelPlan tlsByRules(Destination destination, boolean inspectAll) {
        TcpEntry end = end(destination);
        for (RuleIndex.Entry entry : lookup(destination, end)) {
            if (entry.matcher().coversPort(destination.port())
                    && entry.matcher().coversScheme("https")) {
                if (entry.rule().tls() == null) {
                    return TunnelPlan.INSPECT;
                }
                return entry.rule().tls() == Actions.Tls.PASSTHROUGH
                        ? passthrough(entry, destination)
                        : close(Reason.TLS_DENIED, entry, destination, "a rule denies TLS to this host");
            }
        }
        if (end != null && !end.rule().allow()) {
            return end.denial();
        }
        // A TCP rule with no rule ahead of it leaves none that a hidden name could match.
        boolean selected = (rules != null && (end == null || end.position() > 0)) || !guards.isEmpty();
        return inspectAll || (selected && destination.host().isAddress())
                ? TunnelPlan.INSPECT
                : end == null ? NO_RULE_MATCHED : end.verdict();
    }

    private @Nullable CompiledToolGuard guardOf(Destination destination, Predicate<RequestMatcher> covers) {
        for (CompiledToolGuard guard : guards) {
            if (guard.naming(destination.host(), destination.aliases()).stream()
                    .anyMatch(matcher -> matcher.coversPort(destination.port()) && covers.test(matcher))) {
                return guard;
            }
        }
        return null;
    }

    private @Nullable TcpEntry end(Destination destination) {
        return rules == null ? null : rules.end(destination.address(), destination.port());
    }

    /** The clauses that name the destination, up to the end of the chain. */
    private List<RuleIndex.Entry> lookup(Destination destination, @Nullable TcpEntry end) {
        List<RuleIndex.Entry> all = rules == null ? List.of() : rules.lookup(destination.host(), destination.aliases());
        return end == null
                ? all
                : all.stream()
                        .takeWhile(entry -> entry.position() < end.position())
                        .toList();
    }

    private Verdict passthrough(RuleIndex.Entry entry, Destination destination) {
        Decision passed = Decision.of(Result.PASSTHROUGH, Reason.TLS_PASSTHROUGH, null);
        return Verdict.Allow.of(passed.withRule(entry.rule().ref())).withAudits(audits(entry, destination));
    }

    private Verdict close(Reason reason, RuleIndex.Entry entry, Destination destination, String detail) {
        return Verdict.Deny.blocked(reason, 403, detail)
                .withRule(entry.rule().ref())
                .withAudits(audits(entry, destination));
    }

    /** To an audit entry, a tunnel that its rule decided is a CONNECT. */
    private List<PendingAudit> audits(RuleIndex.Entry entry, Destination destination) {
        return ChainMatch.audits(
                List.of(new MatchedRule(entry.rule(), entry.matcher(), MatchStrength.NONE)),
                requireNonNull(context),
                new Request("CONNECT", "", destination.authority(), "", Headers.of()));
    }
}
