package dev.toolgate.analysis.diff;

import com.google.common.collect.Sets;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.ToolGuard;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Follows one Pod's rate limits across its calls: one count for two servers is stricter than the same limit for each. */
final class Counts {
    private record Count(ObjectId guard, Object limit, String tool) {}

    private final Budget budget;
    private final Set<String> namedTools;

    /** The counts of the new version that have held each of the old ones down on every call so far. */
    private final Map<Count, Set<Set<Count>>> holding = new HashMap<>();

    Counts(View before, View after, Budget budget) {
        this.budget = budget;
        namedTools = Stream.concat(before.guards.stream(), after.guards.stream())
                .flatMap(part -> ((ToolGuard) part.written()).tools().stream())
                .flatMap(entry -> entry.names().stream())
                .collect(Collectors.toSet());
    }

    /** Notes the new limits on a call that the old one counted, and says whether the same ones still hold it down. */
    boolean staysWhole(Terms.Term old, List<Terms.Term> limits, String tool) {
        Function<Terms.Term, Count> count =
                term -> new Count(term.line().object(), term.value(), namedTools.contains(tool) ? tool : "");
        Set<Set<Count>> now = new HashSet<>(Set.of(limits.stream().map(count).collect(Collectors.toSet())));
        for (Terms.Term limit : limits) {
            if (limit.value().equals(old.value())
                    || Terms.keepsWithin(
                            List.of((ToolGuard.RateLimit) limit.value()), (ToolGuard.RateLimit) old.value(), budget)) {
                now.add(Set.of(count.apply(limit)));
            }
        }
        return !holding.merge(
                        count.apply(old),
                        now,
                        (some, others) -> Sets.intersection(some, others).immutableCopy())
                .isEmpty();
    }
}
