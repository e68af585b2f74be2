package dev.toolgate.analysis.diff;

import com.google.common.base.Ascii;
import com.google.common.base.Joiner;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.toolgate.analysis.Sarif;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.net.Text;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The answer, for a person or a program. */
public final class DiffReport {
    private static final Sarif.Rule LOOSER =
            new Sarif.Rule("looser", "error", "The new policy allows a call that the old one refuses");
    private static final Sarif.Rule UNKNOWN =
            new Sarif.Rule("unknown", "warning", "The new policy could not be proved to be no looser");
    private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./:=@%+,-]+");
    private static final Pattern BACKTICKS = Pattern.compile("`+");

    /** A comment on a pull request holds 65,536 characters at most. */
    private static final int MAX_MARKDOWN = 60_000;

    private final List<Finding> findings;
    private final long changed;
    private final List<String> explain;

    DiffReport(List<Finding> findings, long changed, List<String> explain) {
        this.findings = findings;
        this.changed = changed;
        this.explain = explain;
    }

    /** With the flags that {@code toolgate explain} needs to load the new policy as it was compared. */
    public DiffReport explainedWith(List<String> flags) {
        return new DiffReport(findings, changed, flags);
    }

    public int exitCode() {
        return count(LOOSER) > 0 ? 1 : findings.isEmpty() ? 0 : 3;
    }

    /** Safe to print, whatever the manifests hold. */
    public String text() {
        StringBuilder text = new StringBuilder();
        for (Finding finding : findings) {
            text.append(Text.printable(rule(finding).id() + ": " + finding.summary()))
                    .append('\n');
            rows(finding)
                    .forEach(row -> text.append(
                            "  " + Strings.padEnd(row.getKey() + ":", 7, ' ') + Text.printable(row.getValue()) + "\n"));
            text.append('\n');
        }
        return text + summary();
    }

    /** All text from the manifests is in code spans, where it makes no link, mention or markup. */
    public String markdown() {
        StringBuilder text = new StringBuilder("### toolgate diff\n\n" + summary() + "\n");
        for (int i = 0; i < findings.size(); i++) {
            Finding finding = findings.get(i);
            String section = rows(finding).stream()
                    .map(row -> "- " + row.getKey() + ": " + code(row.getValue()) + "\n")
                    .collect(Collectors.joining(
                            "",
                            "\n**" + (finding.example() == null ? "Unknown" : "Looser") + ":** "
                                    + code(finding.summary()) + "\n\n",
                            ""));
            if (text.length() + section.length() > MAX_MARKDOWN) {
                return text + "\n" + (findings.size() - i) + " more did not fit. `--output text` shows all.";
            }
            text.append(section);
        }
        return text.toString().stripTrailing();
    }

    public ObjectNode json() {
        ObjectNode report = JsonMapper.shared()
                .createObjectNode()
                .put("result", count(LOOSER) > 0 ? "looser" : findings.isEmpty() ? "no-looser" : "unknown")
                .put("changedPolicies", changed);
        ArrayNode looser = report.putArray("looser");
        ArrayNode unknown = report.putArray("unknown");
        for (Finding finding : findings) {
            Finding.Example example = finding.example();
            ObjectNode entry = (example == null ? unknown : looser).addObject().put("message", finding.summary());
            if (example != null) {
                ObjectNode labels = entry.putObject("pod")
                        .put("namespace", example.pod().namespace())
                        .put("name", example.pod().name())
                        .putObject("labels");
                example.pod().labels().forEach(labels::put);
                entry.put("call", example.call()).put("old", example.before()).put("new", example.after());
                example.givens().forEach(entry.putArray("given")::add);
                command(example).forEach(entry.putArray("explain")::add);
            }
            ArrayNode lines = entry.putArray("lines");
            finding.lines()
                    .forEach(line -> lines.addObject()
                            .put("version", Ascii.toLowerCase(line.side().name()))
                            .put("file", line.location().file())
                            .put("line", line.location().line())
                            .put("object", line.object().toString())
                            .put("part", line.part()));
        }
        return report;
    }

    /** Each result is placed in the new version if it can be, which is what a pull request shows. */
    public ObjectNode sarif() {
        return Sarif.of(
                List.of(LOOSER, UNKNOWN),
                findings.stream()
                        .map(finding -> {
                            Optional<Line> line = finding.lines().stream().max(Comparator.comparing(Line::side));
                            String message = rows(finding).stream()
                                    .map(row -> row.getKey() + ": " + row.getValue())
                                    .collect(Collectors.joining("; ", finding.summary() + ". ", ""));
                            return new Sarif.Result(
                                    rule(finding),
                                    message,
                                    line.map(Line::location).orElse(new Location(".", 0)),
                                    line.map(Line::object).orElse(null),
                                    false);
                        })
                        .toList());
    }

    private List<Map.Entry<String, String>> rows(Finding finding) {
        List<Map.Entry<String, String>> rows = new ArrayList<>();
        Finding.Example example = finding.example();
        if (example != null) {
            rows.add(Map.entry("Pod", describe(example.pod())));
            rows.add(Map.entry("Call", example.call()));
            example.givens().forEach(given -> rows.add(Map.entry("Given", given)));
            rows.add(Map.entry("Was", example.before()));
            rows.add(Map.entry("Now", example.after()));
        }
        finding.lines().forEach(line -> rows.add(Map.entry(line.side().name(), line.toString())));
        if (example != null && !example.explain().isEmpty()) {
            rows.add(Map.entry(
                    "Try", command(example).stream().map(DiffReport::quoted).collect(Collectors.joining(" "))));
        }
        return rows;
    }

    private List<String> command(Finding.Example example) {
        return example.explain().isEmpty()
                ? List.of()
                : ImmutableList.copyOf(Iterables.concat(List.of("toolgate", "explain"), explain, example.explain()));
    }

    static String describe(Pod pod) {
        return (pod.name().equals("any-pod")
                        ? "any in " + pod.namespace()
                        : pod.id().qualifiedName())
                + (pod.labels().isEmpty()
                        ? " with no labels"
                        : " with " + Joiner.on(", ").withKeyValueSeparator('=').join(new TreeMap<>(pod.labels())));
    }

    private String summary() {
        String policies = changed == 1 ? "1 policy differs. " : changed + " policies differ. ";
        String doubts =
                (count(UNKNOWN) == 1 ? "1 difference" : count(UNKNOWN) + " differences") + " could not be decided.";
        if (count(LOOSER) > 0) {
            return policies + "NEW is looser in " + count(LOOSER) + (count(LOOSER) == 1 ? " way" : " ways")
                    + (count(UNKNOWN) > 0 ? ", and " + doubts : ".");
        }
        return policies + (findings.isEmpty() ? "NEW allows no call that OLD refuses." : "Not proved: " + doubts);
    }

    private long count(Sarif.Rule rule) {
        return findings.stream().map(DiffReport::rule).filter(rule::equals).count();
    }

    private static Sarif.Rule rule(Finding finding) {
        return finding.example() == null ? UNKNOWN : LOOSER;
    }

    /** As one word of a POSIX shell. */
    private static String quoted(String word) {
        return PLAIN_WORD.matcher(word).matches() ? word : "'" + word.replace("'", "'\\''") + "'";
    }

    /** A code span ends only at as many backticks as began it. */
    private static String code(String text) {
        String line = Text.printable(text);
        String fence = "`"
                .repeat(1
                        + BACKTICKS
                                .matcher(line)
                                .results()
                                .mapToInt(run -> run.group().length())
                                .max()
                                .orElse(0));
        return line.contains("`") ? fence + " " + line + " " + fence : fence + line + fence;
    }
}
