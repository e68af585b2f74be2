package dev.toolgate.admin.console;

import com.google.common.base.Splitter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The page's filters. A decision must pass them all; one that is null passes everything. */
record Search(
        @Nullable String outcome,
        @Nullable String workload,
        @Nullable String tool,
        List<String> words) {
    static final int MAX_LINES = 200;
    private static final int MAX_WORDS = 8;
    private static final Set<String> PARAMETERS = Set.of("outcome", "workload", "tool", "q");
    private static final List<String> OUTCOMES =
            Stream.of(Category.values()).map(Category::toString).toList();

    /**
     * {@code lines} are the newest of the {@code matched} decisions. {@code kept} are still in memory, out of {@code
     * total}.
     */
    record Found(List<Line> lines, int matched, int kept, long total) {}

    /** Throws {@link IllegalArgumentException} for an invalid query. */
    static Search of(Map<String, List<String>> query) {
        if (!PARAMETERS.containsAll(query.keySet())) {
            throw new IllegalArgumentException("the filters are outcome, workload, tool and q");
        }
        List<String> words = Splitter.on(' ')
                .omitEmptyStrings()
                .splitToList(
                        String.join(" ", query.getOrDefault("q", List.of())).toLowerCase(Locale.ROOT));
        if (words.size() > MAX_WORDS) {
            throw new IllegalArgumentException("a search takes at most " + MAX_WORDS + " words");
        }
        String outcome = first(query, "outcome");
        if (outcome != null && !OUTCOMES.contains(outcome)) {
            throw new IllegalArgumentException("the outcomes are " + String.join(", ", OUTCOMES));
        }
        return new Search(outcome, first(query, "workload"), first(query, "tool"), words);
    }

    Found in(Recent recent) {
        List<Recent.Entry> kept = recent.entries()
                .sorted(Comparator.comparingLong(Recent.Entry::number).reversed())
                .toList();
        List<Line> matched = kept.stream().map(Line::of).filter(this::admits).toList();
        return new Found(matched.stream().limit(MAX_LINES).toList(), matched.size(), kept.size(), recent.total());
    }

    private boolean admits(Line line) {
        return (outcome == null || outcome.equals(line.outcome().toString()))
                && (workload == null || workload.equals(line.workload()))
                && (tool == null || tool.equals(line.tool()))
                && words.stream().allMatch(line::mentions);
    }

    private static @Nullable String first(Map<String, List<String>> query, String name) {
        List<String> values = query.get(name);
        return values == null ? null : values.get(0);
    }
}
