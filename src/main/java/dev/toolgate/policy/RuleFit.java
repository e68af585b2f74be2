package dev.toolgate.policy;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Host;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.Mismatch;
import dev.toolgate.policy.match.RequestMatcher;
import dev.toolgate.policy.profile.CompiledRule;
import dev.toolgate.policy.profile.RuleIndex;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * How one rule or guard meets one request, whatever the others do.
 *
 * @param mismatches one for each entry of {@code match}; empty if it matches
 * @param inexact a rule matches only by the canonical path, or by another name of the address, and so grants less
 */
public record RuleFit(List<Mismatch> mismatches, boolean inexact) {
    public static RuleFit of(SecurityProfile profile, Rule rule, Request request, Set<Host> aliases) {
        CompiledRule compiled = CompiledRule.of(profile, rule);
        List<RuleIndex.Entry> entries = new RuleIndex(List.of(compiled), List.of())
                .lookup(request.authority().host(), aliases);
        List<Mismatch> mismatches = mismatches(
                compiled.matchers(),
                entries.stream().map(RuleIndex.Entry::matcher).toList(),
                request);
        RequestTarget target = new RequestTarget(request);
        boolean exact = entries.stream()
                .anyMatch(entry -> !entry.byAlias() && entry.matcher().match(request, target) == MatchStrength.AS_SENT);
        return new RuleFit(mismatches, mismatches.isEmpty() && !exact);
    }

    public static RuleFit of(ToolGuard manifest, Request request, Set<Host> aliases) {
        CompiledToolGuard guard = new CompiledToolGuard(manifest);
        List<RequestMatcher> naming = guard.naming(request.authority().host(), aliases);
        return new RuleFit(mismatches(guard.matchers(), naming, request), false);
    }

    public boolean matches() {
        return mismatches.isEmpty();
    }

    /** Whether only headers or the query keep it from matching. */
    public boolean turnsOnHeadersOrQuery() {
        return mismatches.stream()
                .map(Mismatch::field)
                .anyMatch(field -> field == Mismatch.Field.HEADERS || field == Mismatch.Field.QUERY_PARAMS);
    }

    private static List<Mismatch> mismatches(
            List<RequestMatcher> matchers, List<RequestMatcher> namingHost, Request request) {
        RequestTarget target = new RequestTarget(request);
        List<Mismatch> mismatches = new ArrayList<>();
        for (RequestMatcher matcher : matchers) {
            Mismatch mismatch = namingHost.contains(matcher)
                    ? matcher.mismatch(request, target)
                    : Mismatch.of(
                            Mismatch.Field.DOMAINS,
                            matcher.domains().stream().map(Domain::text).toList());
            if (mismatch == null) {
                return List.of();
            }
            mismatches.add(mismatch);
        }
        return List.copyOf(mismatches);
    }
}
