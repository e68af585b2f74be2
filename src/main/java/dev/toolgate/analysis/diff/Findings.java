package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Multiset;
import java.util.Comparator;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;

/** Keeps one finding for each cause. An example takes the place of a doubt. */
final class Findings {
    /** Past this many classes without an example, a cause stays a doubt. */
    private static final int MAX_ATTEMPTS = 100;

    /**
     * @param part the name of the part of the policy that is to blame
     * @param minor whether it is left out if that part has another finding, as a malformed call is once any call passes
     */
    record Cause(String part, List<Object> detail, boolean minor) {}

    private final Map<Cause, Finding> found = new LinkedHashMap<>();
    private final Multiset<Cause> attempts = HashMultiset.create();

    /** Works out the finding, unless the cause has an example already. */
    void add(Cause cause, Supplier<Finding> finding) {
        if (!isShown(cause) && attempts.add(cause, 1) < MAX_ATTEMPTS) {
            found.merge(cause, finding.get(), (first, next) -> next.example() == null ? first : next);
        }
    }

    void add(Finding doubt) {
        found.putIfAbsent(new Cause("", List.of(doubt), false), doubt);
    }

    boolean isShown(Cause cause) {
        Finding finding = found.get(cause);
        return finding != null && finding.example() != null;
    }

    /** Those with an example come first. */
    List<Finding> list() {
        Set<String> blamed = new HashSet<>();
        Map<Object, Finding> kept = new LinkedHashMap<>();
        for (Cause cause : ImmutableList.sortedCopyOf(
                Comparator.comparing((Cause one) -> !isShown(one)).thenComparing(Cause::minor), found.keySet())) {
            Finding finding = requireNonNull(found.get(cause));
            if (blamed.add(cause.part()) || !cause.minor()) {
                kept.putIfAbsent(
                        finding.example() == null ? finding : List.of(finding.example(), finding.lines()), finding);
            }
        }
        return List.copyOf(kept.values());
    }
}
