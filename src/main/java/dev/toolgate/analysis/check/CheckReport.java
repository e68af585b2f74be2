package dev.toolgate.analysis.check;

import com.google.common.collect.ImmutableList;
import dev.toolgate.analysis.Sarif;
import dev.toolgate.net.Text;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The findings, for a person or a program. */
public final class CheckReport {
    private final List<Finding> findings;
    private final int policies;
    private final int pods;

    CheckReport(List<Finding> findings, int policies, int pods) {
        this.findings = ImmutableList.sortedCopyOf(Finding.ORDER, findings);
        this.policies = policies;
        this.pods = pods;
    }

    public int exitCode() {
        return reported()
                .mapToInt(finding -> finding.code().level.exitCode)
                .max()
                .orElse(0);
    }

    /** Safe to print, whatever the manifests hold. */
    public String text() {
        StringBuilder text = new StringBuilder();
        reported().forEach(finding -> {
            Stream.of(
                            finding.location() + ": " + finding.code().level + " [" + finding.code() + "]"
                                    + (finding.object() == null ? "" : " " + finding.object()),
                            "  Found:  " + finding.message(),
                            "  Effect: " + finding.consequence(),
                            "  Fix:    " + finding.fix(),
                            "")
                    .forEach(line -> text.append(Text.printable(line)).append('\n'));
        });
        return text + summary();
    }

    public ObjectNode json() {
        ObjectNode report = JsonMapper.shared()
                .createObjectNode()
                .put("policies", policies)
                .put("pods", pods)
                .put("errors", count(Level.ERROR))
                .put("warnings", count(Level.WARNING))
                .put("notes", count(Level.NOTE));
        ArrayNode reported = report.putArray("findings");
        ArrayNode silenced = report.putArray("silenced");
        for (Finding finding : findings) {
            (finding.silenced() ? silenced : reported)
                    .addObject()
                    .put("code", finding.code().toString())
                    .put("level", finding.code().level.toString())
                    .put("file", finding.location().file())
                    .put("line", finding.location().line())
                    .put("object", Objects.toString(finding.object(), null))
                    .put("message", finding.message())
                    .put("consequence", finding.consequence())
                    .put("fix", finding.fix());
        }
        return report;
    }

    public ObjectNode sarif() {
        return Sarif.of(
                Stream.of(Code.values()).map(CheckReport::rule).toList(),
                findings.stream()
                        .map(finding -> new Sarif.Result(
                                rule(finding.code()),
                                finding.message() + ". " + finding.consequence() + " Fix: " + finding.fix(),
                                finding.location(),
                                finding.object(),
                                finding.silenced()))
                        .toList());
    }

    private static Sarif.Rule rule(Code code) {
        return new Sarif.Rule(code.toString(), code.level.toString(), code.summary);
    }

    private String summary() {
        if (count(Level.ERROR) > 0) {
            return counted(count(Level.ERROR), "error", "errors") + ". The other checks run once there are none.";
        }
        long silenced = findings.size() - reported().count();
        String summary = counted(policies, "policy", "policies") + " and " + counted(pods, "Pod", "Pods") + ": "
                + counted(count(Level.WARNING), "warning", "warnings") + ", "
                + counted(count(Level.NOTE), "note", "notes") + (silenced > 0 ? ", " + silenced + " silenced." : ".");
        if (pods == 0 && policies > 0) {
            summary += "\nNo Pod is known, so no selector was tried. Add the output of: kubectl get pods -A -o yaml";
        }
        return reported().anyMatch(finding -> finding.code().canBeSilenced())
                ? summary + "\nTo accept a finding, annotate its policy with toolgate.dev/ignore: CODE"
                : summary;
    }

    private Stream<Finding> reported() {
        return findings.stream().filter(finding -> !finding.silenced());
    }

    private long count(Level level) {
        return reported().filter(finding -> finding.code().level == level).count();
    }

    private static String counted(long count, String one, String many) {
        return count + " " + (count == 1 ? one : many);
    }
}
