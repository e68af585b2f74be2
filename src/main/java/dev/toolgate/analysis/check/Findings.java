package dev.toolgate.analysis.check;

import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.syntax.Location;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Collects what the checks find, without duplicates. */
final class Findings {
    private static final int MAX_LISTED = 8;

    private final Set<Finding> found = new LinkedHashSet<>();

    void add(Code code, Policy policy, Location location, String message, String consequence, String fix) {
        boolean silenced =
                code.canBeSilenced() && policy.annotations().silenced().contains(code.toString());
        found.add(new Finding(code, location, policy.id(), message, consequence, fix, silenced));
    }

    List<Finding> list() {
        return List.copyOf(found);
    }

    /** The first few of the items, for use in a sentence. */
    static String listed(Collection<?> items) {
        String first = items.stream().limit(MAX_LISTED).map(String::valueOf).collect(Collectors.joining(", "));
        return items.size() > MAX_LISTED ? first + " and " + (items.size() - MAX_LISTED) + " more" : first;
    }

    /** The end of a message; empty if there is no likely spelling. */
    static String didYouMean(@Nullable String meant) {
        return meant == null ? "" : "; did you mean " + meant + "?";
    }
}
