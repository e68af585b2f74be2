package dev.toolgate.policy;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Host;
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
        List<RuleIndex.Entry> entries =
                new RuleIndex(List.of(compiled)).lookup(request.authority().host(), aliases);
        List<Mismatch> mismatches = mismatches(
                compiled.clauses(),
                entries.stream().map(RuleIndex.Entry::clause).toList(),
                request);
        Target target = new Target(request);
        boolean exact = entries.stream()
                .anyMatch(entry -> !entry.byAlias() && entry.clause().fit(request, target) == Fit.AS_SENT);
        return new RuleFit(mismatches, mismatches.isEmpty() && !exact);
    }

    public static RuleFit of(ToolGuard manifest, Request request, Set<Host> aliases) {
        Guard guard = new Guard(manifest);
        List<Clause> naming = guard.naming(request.authority().host(), aliases).toList();
        return new RuleFit(mismatches(guard.clauses(), naming, request), false);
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

    private static List<Mismatch> mismatches(List<Clause> clauses, List<Clause> namingHost, Request request) {
        Target target = new Target(request);
        List<Mismatch> mismatches = new ArrayList<>();
        for (Clause clause : clauses) {
            Mismatch mismatch = namingHost.contains(clause)
                    ? clause.mismatch(request, target)
                    : Mismatch.of(
                            Mismatch.Field.DOMAINS,
                            clause.domains().stream().map(Domain::text).toList());
            if (mismatch == null) {
                return List.of();
            }
            mismatches.add(mismatch);
        }
        return List.copyOf(mismatches);
    }
}
