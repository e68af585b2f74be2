package dev.toolgate.sandbox.doctor;

import dev.toolgate.net.Text;
import java.util.List;
import tools.jackson.core.json.JsonWriteFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The answers, for a person or a program. Either form is safe to print, whatever the network sent. */
public final class DoctorReport {

    private final List<Check> checks;

    DoctorReport(List<Check> checks) {
        this.checks = checks;
    }

    public boolean passed() {
        return checks.stream().noneMatch(check -> check.status() == Check.Status.FAIL);
    }

    public String text() {
        StringBuilder text = new StringBuilder();
        for (Check check : checks) {
            text.append("%-8s%s\n        %s\n"
                    .formatted(Check.code(check.status()), check.question().text, Text.printable(check.detail())));
            if (check.fix() != null) {
                text.append("        Fix: ").append(Text.printable(check.fix())).append('\n');
            }
        }
        return text + (passed() ? "\nNo way round was found." : "\nNot sound: start with the first check that failed.");
    }

    public String json() {
        ObjectNode report = JsonMapper.shared().createObjectNode().put("passed", passed());
        ArrayNode list = report.putArray("checks");
        for (Check check : checks) {
            ObjectNode entry = list.addObject()
                    .put("check", Check.code(check.question()))
                    .put("status", Check.code(check.status()))
                    .put("detail", check.detail());
            if (check.fix() != null) {
                entry.put("fix", check.fix());
            }
        }
        return JsonMapper.shared()
                .writer()
                .with(JsonWriteFeature.ESCAPE_NON_ASCII)
                .writeValueAsString(report);
    }
}
