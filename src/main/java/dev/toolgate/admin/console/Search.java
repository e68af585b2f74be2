package dev.toolgate.admin.console;

import com.google.common.base.Splitter;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.json.JsonMapper;

/** The page's filters. A decision must pass them all; one that is null passes everything. */
record Search(
        @Nullable String outcome,
        @Nullable String workload,
        @Nullable String caller,
        @Nullable String tool,
        List<String> words) {
    static final int MAX_LINES = 200;
    private static final int MAX_WORDS = 8;
    private static final Set<String> PARAMETERS = Set.of("outcome", "workload", "caller", "tool", "q");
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
            throw new IllegalArgumentException("the filters are outcome, workload, caller, tool and q");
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
        return new Search(
                outcome, first(query, "workload"), first(query, "caller"), toolName(first(query, "tool")), words);
    }

    /** A name comes with JSON's escapes, as it may hold half a surrogate pair, which no URL can. */
    private static @Nullable String toolName(@Nullable String escaped) {
        try {
            return escaped == null ? null : JsonMapper.shared().readValue('"' + escaped + '"', String.class);
        } catch (JacksonException e) {
            throw new IllegalArgumentException("a tool's name is written as inside a JSON string", e);
        }
    }

    Found in(Recent recent) {
        List<Recent.Entry> kept = recent.entries()
                .sorted(Comparator.comparingLong(Recent.Entry::number).reversed())
                .toList();
        List<Line> matched = kept.stream().map(Line::of).filter(this::admits).toList();
        return new Found(matched.stream().limit(MAX_LINES).toList(), matched.size(), kept.size(), recent.total());
    }

    private boolean admits(Line line) {
        return (outcome == null
                        || outcome.equals(line.outcome().toString())
                        || (line.failure() != null && outcome.equals(Category.FAILED.toString())))
                && (caller == null || caller.equals(line.caller()))
                && (workload == null || workload.equals(line.workload()))
                && (tool == null || tool.equals(line.tool()))
                && words.stream().allMatch(word -> line.texts().anyMatch(finder(word)));
    }

    /** A word in quotes must be a whole text, or a whole name after its namespace. */
    private static Predicate<String> finder(String word) {
        if (word.length() < 2 || !word.startsWith("\"") || !word.endsWith("\"")) {
            return text -> text.contains(word);
        }
        String whole = word.substring(1, word.length() - 1);
        return text -> text.equals(whole) || text.endsWith("/" + whole);
    }

    private static @Nullable String first(Map<String, List<String>> query, String name) {
        List<String> values = query.get(name);
        return values == null ? null : values.get(0);
    }
}
