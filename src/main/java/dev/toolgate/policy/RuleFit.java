package dev.toolgate.policy;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.net.Host;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;

/**
 * How one rule meets one request, whatever the rest of the chain does.
 *
 * @param mismatches one for each entry of {@code match}; empty if the rule matches
 * @param inexact it matches only by the canonical path, or by another name of the address, and so grants less
 */
public record RuleFit(List<Mismatch> mismatches, boolean inexact) {
    public static RuleFit of(SecurityProfile profile, Rule rule, Request request, Set<Host> aliases) {
        CompiledRule compiled = CompiledRule.of(profile, rule);
        List<RuleIndex.Entry> entries =
                new RuleIndex(List.of(compiled)).lookup(request.authority().host(), aliases);
        Target target = new Target(request);
        List<Mismatch> mismatches = new ArrayList<>();
        for (Clause clause : compiled.clauses()) {
            Mismatch mismatch =
                    entries.stream().anyMatch(entry -> entry.clause().equals(clause))
                            ? clause.mismatch(request, target)
                            : Mismatch.of(
                                    Mismatch.Field.DOMAINS,
                                    clause.domains().stream().map(Domain::text).toList());
            if (mismatch != null) {
                mismatches.add(mismatch);
            }
        }
        if (mismatches.size() == compiled.clauses().size()) {
            return new RuleFit(List.copyOf(mismatches), false);
        }
        return new RuleFit(
                List.of(),
                entries.stream()
                        .noneMatch(entry -> !entry.byAlias() && entry.clause().fit(request, target) == Fit.AS_SENT));
    }

    public boolean matches() {
        return mismatches.isEmpty();
    }

    /** Whether only headers or the query keep the rule from matching. */
    public boolean turnsOnHeadersOrQuery() {
        return mismatches.stream()
                .map(Mismatch::field)
                .anyMatch(field -> field == Mismatch.Field.HEADERS || field == Mismatch.Field.QUERY_PARAMS);
    }
}
