package dev.toolgate.analysis;

import com.google.common.net.UrlEscapers;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.net.Text;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Findings as a SARIF 2.1.0 log. */
public final class Sarif {
    private static final String SCHEMA =
            "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";

    /** A kind of finding. {@code level} is error, warning or note. */
    public record Rule(String id, String level, String summary) {}

    public record Result(
            Rule rule,
            String message,
            Location location,
            @Nullable ObjectId object,
            boolean silenced) {}

    private Sarif() {}

    public static ObjectNode of(List<Rule> kinds, List<Result> findings) {
        ObjectNode log =
                JsonMapper.shared().createObjectNode().put("$schema", SCHEMA).put("version", "2.1.0");
        ObjectNode run = log.putArray("runs").addObject();
        ArrayNode rules = run.putObject("tool")
                .putObject("driver")
                .put("name", "toolgate")
                .putArray("rules");
        for (Rule kind : kinds) {
            ObjectNode rule = rules.addObject().put("id", kind.id());
            rule.putObject("shortDescription").put("text", kind.summary());
            rule.putObject("defaultConfiguration").put("level", kind.level());
        }
        ArrayNode results = run.putArray("results");
        findings.forEach(finding -> write(finding, results.addObject()));
        return log;
    }

    private static void write(Result finding, ObjectNode result) {
        result.put("ruleId", finding.rule().id())
                .put("level", finding.rule().level())
                .putObject("message")
                .put("text", literal(finding.message()));
        ObjectNode location = result.putArray("locations").addObject();
        ObjectNode physical = location.putObject("physicalLocation");
        physical.putObject("artifactLocation").put("uri", uri(finding.location().file()));
        if (finding.location().line() > 0) {
            physical.putObject("region").put("startLine", finding.location().line());
        }
        if (finding.object() != null) {
            location.putArray("logicalLocations")
                    .addObject()
                    .put("fullyQualifiedName", finding.object().toString());
        }
        // Either every result has this array, or none does.
        ArrayNode suppressions = result.putArray("suppressions");
        if (finding.silenced()) {
            suppressions.addObject().put("kind", "inSource");
        }
    }

    /** In a message, {@code [text](target)} makes a link, and braces make a placeholder. */
    private static String literal(String text) {
        return Text.printable(text).replace("](", "] (").replaceAll("[{}]", "$0$0");
    }

    /** A relative path stays relative, which is how code-scanning services find the file in a repository. */
    private static String uri(String file) {
        String path = UrlEscapers.urlPathSegmentEscaper()
                .escape(file)
                .replace("%2F", "/")
                .replace(":", "%3A");
        return path.startsWith("/") ? "file://" + path : path;
    }
}
