package dev.toolgate.policy.profile;

import com.google.common.collect.Iterables;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Audit;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.PendingAudit;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * The rules that a request's head matches, in order, up to one that ends the chain. Their tool policies run later.
 *
 * @param reached the matching rules, with the one that ends the chain
 * @param acting those whose actions run: a rule's bypass or block comes before its other actions
 * @param ending the verdict if each tool policy lets the request continue
 */
public record ChainMatch(List<MatchedRule> reached, List<MatchedRule> acting, Verdict ending) {
    /** A request that no rule has a say in. */
    public static ChainMatch settled(Verdict verdict) {
        return new ChainMatch(List.of(), List.of(), verdict);
    }

    /** {@code entries} are the matchers that name the request's host, in the order of the chain, up to {@code end}. */
    public static ChainMatch of(
            List<RuleIndex.Entry> entries,
            @Nullable TcpEntry end,
            CallerContext context,
            Request request,
            RequestTarget target) {
        List<MatchedRule> reached = new ArrayList<>(2);
        List<HeaderChange> changes = new ArrayList<>(0);
        RuleRef explaining = null;
        int next = 0;
        while (next < entries.size()) {
            RuleIndex.Entry first = entries.get(next);
            CompiledRule rule = first.rule();
            RequestMatcher best = first.matcher();
            MatchStrength toGrant = MatchStrength.NONE;
            MatchStrength toRefuse = MatchStrength.NONE;
            for (; next < entries.size() && entries.get(next).position() == first.position(); next++) {
                RuleIndex.Entry entry = entries.get(next);
                MatchStrength strength = entry.matcher().match(request, target);
                best = toRefuse.atLeast(strength) ? best : entry.matcher();
                toRefuse = toRefuse.or(strength);
                toGrant = entry.byAlias() ? toGrant : toGrant.or(strength);
            }
            Denial block = toRefuse.atLeast(MatchStrength.CANONICAL) ? rule.block() : null;
            boolean judges = (rule.tools() != null || rule.callout() != null) && toRefuse.atLeast(MatchStrength.LOOSE);
            if (rule.tls() != null || !(block != null || judges || toGrant.atLeast(MatchStrength.CANONICAL))) {
                continue;
            }
            reached.add(new MatchedRule(rule, best, toGrant));
            if (rule.bypass() && toGrant.atLeast(MatchStrength.AS_SENT)) {
                Decision bypassed =
                        Decision.of(Result.BYPASSED, Reason.BYPASS, null).withRule(rule.ref());
                return ended(
                        reached,
                        Verdict.Allow.of(bypassed).withChanges(changes).withAudits(audits(reached, context, request)));
            }
            if (block != null) {
                Decision blocked =
                        Decision.of(Result.BLOCKED, Reason.BLOCK, null).withRule(rule.ref());
                return ended(reached, new Verdict.Deny(blocked, audits(reached, context, request), block));
            }
            if (rule.credential() != null
                    && rule.credential().answersLocally()
                    && toGrant.atLeast(MatchStrength.AS_SENT)) {
                Verdict.Deny unsent = Verdict.Deny.blocked(
                        Reason.OAUTH_REFUSED, 403, "the gateway stands in for this OAuth endpoint");
                return new ChainMatch(
                        reached, reached, unsent.withRule(rule.ref()).withAudits(audits(reached, context, request)));
            }
            if (toGrant.atLeast(MatchStrength.CANONICAL)) {
                if (!rule.templates().isEmpty()) {
                    try {
                        rule = rule.rendered(context, request);
                        reached.set(reached.size() - 1, new MatchedRule(rule, best, toGrant));
                    } catch (ExpressionException e) {
                        Decision failed = Decision.of(Result.ERROR, Reason.HEADER_FAILED, e.getMessage())
                                .withRule(rule.ref());
                        return new ChainMatch(
                                reached,
                                reached,
                                new Verdict.Deny(
                                        failed, audits(reached, context, request), new Denial.Verbatim(500, "")));
                    }
                }
                // The last rule to change a header explains the outcome, else the first to match.
                if (explaining == null || !rule.changes().isEmpty() || rule.credential() != null) {
                    explaining = rule.ref();
                }
                changes.addAll(rule.changes());
            }
        }
        if (end != null && !end.rule().allow()) {
            return new ChainMatch(reached, reached, end.denial().withAudits(audits(reached, context, request)));
        }
        Reason reason = reached.isEmpty() ? Reason.NO_RULE_MATCHED : Reason.RULES_PASSED;
        Decision passed = end != null
                ? end.verdict().decision()
                : Decision.of(Result.PASSTHROUGH, reason, null).withRule(explaining);
        return new ChainMatch(
                reached,
                reached,
                Verdict.Allow.of(passed).withChanges(changes).withAudits(audits(reached, context, request)));
    }

    private static ChainMatch ended(List<MatchedRule> reached, Verdict ending) {
        return new ChainMatch(reached, reached.subList(0, reached.size() - 1), ending);
    }

    /** Whether a tool policy must read the body. */
    public boolean needsBody() {
        for (MatchedRule matched : acting) {
            if (matched.rule().tools() != null) {
                return true;
            }
        }
        return false;
    }

    public boolean callsOut() {
        for (MatchedRule matched : acting) {
            if (matched.rule().callout() != null) {
                return true;
            }
        }
        return false;
    }

    /** This chain, with those changes after each rule's own. */
    public ChainMatch withChanges(Map<RuleRef, List<HeaderChange>> added) {
        List<MatchedRule> changed = reached.stream()
                .map(matched ->
                        matched.withChanges(added.getOrDefault(matched.rule().ref(), List.of())))
                .toList();
        return new ChainMatch(changed, changed.subList(0, acting.size()), ending);
    }

    /** The changes to headers, in order, without credentials. */
    public List<HeaderChange> changes() {
        return acting.stream()
                .filter(MatchedRule::changesHeaders)
                .flatMap(matched -> matched.rule().changes().stream())
                .toList();
    }

    /** Runs the tool policies. Under a guard, a missing or unknown MCP version excuses no call from them. */
    public Verdict judge(ParsedBody body, Request request, EngineOptions options, boolean guarded) {
        Decision passed = null;
        for (MatchedRule matched : acting) {
            ToolPolicy tools = matched.rule().tools();
            if (tools == null) {
                continue;
            }
            Verdict verdict =
                    guarded ? tools.judgeUnderGuard(body, request, options) : tools.judge(body, request, options);
            if (verdict instanceof Verdict.Deny deny) {
                return endedBy(matched, deny);
            }
            Decision own = verdict.decision();
            if (passed == null || (passed.reason() != Reason.TOOL_ALLOWED && own.reason() == Reason.TOOL_ALLOWED)) {
                passed = own.withRule(matched.rule().ref());
            }
        }
        if (passed == null) {
            return ending;
        }
        // A later block or bypass had the last word; otherwise the tool policy explains the outcome best.
        Decision last = ending.decision();
        return ending.withDecision(
                last.reason() == Reason.RULES_PASSED ? passed.withResult(last.result()) : last.withCall(passed.mcp()));
    }

    /** Whether a well-formed call of that tool would be denied, whatever its arguments. */
    public boolean deniesByName(String tool) {
        for (MatchedRule matched : acting) {
            ToolPolicy tools = matched.rule().tools();
            if (tools != null && !tools.allows(tool)) {
                return true;
            }
        }
        return ending instanceof Verdict.Deny;
    }

    /** The matched rules ahead of that one; none if it is not among them. */
    public List<MatchedRule> before(@Nullable RuleRef rule) {
        return reached.subList(
                0,
                Math.max(
                        0,
                        Iterables.indexOf(
                                reached, matched -> matched.rule().ref().equals(rule))));
    }

    /** That denial as one of the matched rules gives it, so that no later rule is audited. */
    public Verdict.Deny endedBy(MatchedRule last, Verdict.Deny deny) {
        int audited = 0;
        for (MatchedRule matched : reached.subList(0, reached.indexOf(last) + 1)) {
            audited += matched.rule().audits().size();
        }
        return deny.withRule(last.rule().ref()).withAudits(ending.audits().subList(0, audited));
    }

    /** One for each audit entry of those rules, in order. */
    public static List<PendingAudit> audits(List<MatchedRule> rules, CallerContext context, Request request) {
        List<PendingAudit> audits = new ArrayList<>(0);
        Facts.Request described = null;
        for (MatchedRule matched : rules) {
            CompiledRule rule = matched.rule();
            for (Audit audit : rule.audits()) {
                described = described == null ? CallerContext.describe(request) : described;
                audits.add(new PendingAudit(
                        rule.ref(),
                        audit,
                        rule.facts(context, described),
                        matched.matcher().matched(described)));
            }
        }
        return audits;
    }
}
