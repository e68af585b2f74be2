package dev.toolgate.analysis.cases;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import dev.toolgate.analysis.explain.Explanation;
import dev.toolgate.net.Text;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What one table or one replay found.
 *
 * @param counts how many calls ended each way, in the order in which to show them
 */
public record TestReport(String name, List<Entry> entries, Map<String, Long> counts) {
    public enum Status {
        PASSED,
        FAILED,
        /** A recorded call that is now decided the other way. */
        CHANGED,
        /** A recorded call whose verdict turns on what was not recorded. */
        UNKNOWN;

        @Override
        public String toString() {
            return Ascii.toLowerCase(name());
        }
    }

    /**
     * One case, or the recorded calls that are alike.
     *
     * @param source the file and line of a row, or the id of the first of the recorded calls
     * @param differs whether the policy is known to treat it otherwise than expected, or than it did. Most unknown calls would be unknown to the policy that decided them, too
     */
    public record Entry(
            String name,
            String source,
            Status status,
            boolean differs,
            @Nullable String message,
            long calls,
            @Nullable Explanation explanation) {}

    public static TestReport ofTable(String name, List<Entry> entries) {
        long passed = entries.stream()
                .filter(entry -> entry.status() == Status.PASSED)
                .count();
        return new TestReport(name, entries, ImmutableMap.of("passed", passed, "failed", entries.size() - passed));
    }

    /** Safe for a terminal. */
    public String text() {
        StringBuilder text = new StringBuilder();
        for (Entry entry : entries) {
            boolean passed = entry.status() == Status.PASSED;
            String times = entry.calls() == 1 ? "" : entry.calls() + " calls, first ";
            String head = passed
                    ? "ok       " + entry.name()
                    : "%-8s %s  (%s%s)"
                            .formatted(
                                    Ascii.toUpperCase(entry.status().toString()), entry.name(), times, entry.source());
            text.append(Text.printable(head)).append('\n');
            if (entry.message() != null) {
                text.append("         ").append(Text.printable(entry.message())).append('\n');
            }
            if (entry.explanation() != null) {
                entry.explanation()
                        .text()
                        .lines()
                        .forEach(line -> text.append(("         | " + line).stripTrailing())
                                .append('\n'));
            }
        }
        List<String> totals = counts.entrySet().stream()
                .map(count -> count.getValue() + " " + count.getKey())
                .toList();
        long unjudged = counts.getOrDefault("unknown", 0L) + counts.getOrDefault("skipped", 0L);
        if (unjudged > 0) {
            text.append(unjudged + (unjudged == 1 ? " call" : " calls")
                    + " could not be judged again: the log lacks what decides the unknown,"
                    + " and a limit, a reply or a failure ended the skipped.\n");
        }
        return text + Text.printable(name) + ": " + String.join(", ", totals) + "\n";
    }

    public JsonNode json() {
        ObjectNode report = JsonMapper.shared().createObjectNode().put("name", name);
        counts.forEach(report.putObject("counts")::put);
        ArrayNode list = report.putArray("entries");
        for (Entry entry : entries) {
            ObjectNode item = list.addObject()
                    .put("name", entry.name())
                    .put("source", entry.source())
                    .put("status", entry.status().toString())
                    .put("differs", entry.differs())
                    .put("calls", entry.calls());
            if (entry.message() != null) {
                item.put("message", entry.message());
            }
            if (entry.explanation() != null) {
                item.set("explanation", entry.explanation().json());
            }
        }
        return report;
    }
}
