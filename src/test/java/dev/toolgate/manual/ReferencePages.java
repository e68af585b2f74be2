package dev.toolgate.manual;

import static dev.toolgate.manual.Markdown.code;
import static dev.toolgate.manual.Markdown.plain;

import com.google.common.base.Splitter;
import dev.toolgate.schema.FieldsPage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The pages of the manual that {@code scripts/generate} writes from the code. */
public final class ReferencePages {
    private static final Path SOURCE = Path.of("src/main/java/dev/toolgate");
    private static final Pattern REASON = Pattern.compile("(?s)/\\*\\*(.*?)\\*/\\s+([A-Z_]+)[,;]");

    /** A name, its help, and any labels. No one process serves all the metrics, so they are read from the source. */
    private static final Pattern METRIC = Pattern.compile(
            "\"(toolgate_\\w+)\"(?:,|\\)\\s*\\.help\\()\\s*\"([^\"]+)\"(?:(?:\\)\\s*\\.labelNames|,\\s*List\\.of)\\(([^)]+)\\))?");

    private ReferencePages() {}

    public static void main(String[] arguments) throws IOException {
        for (Map.Entry<Path, Markdown> page : all().entrySet()) {
            Files.writeString(page.getKey(), page.getValue().toString());
        }
    }

    static Map<Path, Markdown> all() throws IOException {
        Path folder = Path.of("docs/reference");
        return Map.of(
                folder.resolve("commands.md"), CommandsPage.write(),
                folder.resolve("fields.md"), FieldsPage.write(),
                folder.resolve("reasons.md"), reasons(),
                folder.resolve("metrics.md"), metrics());
    }

    private static Markdown reasons() throws IOException {
        Markdown page = new Markdown()
                .block("# Reasons")
                .block(
                        "Each decision in [the log](log.md) has one of these codes. New ones may be added; none is renamed.");
        String source = Files.readString(SOURCE.resolve("policy/decision/Reason.java"));
        Splitter.on("\n    // ")
                .splitToStream(source)
                .skip(1)
                .forEach(section -> page.block(
                                "## " + section.lines().findFirst().orElseThrow())
                        .table(
                                List.of("Reason", "Meaning"),
                                REASON.matcher(section)
                                        .results()
                                        .map(found -> List.of(
                                                code(found.group(2).toLowerCase(Locale.ROOT)), javadoc(found.group(1))))
                                        .toList()));
        return page;
    }

    private static String javadoc(String comment) {
        return plain(comment.replaceAll("\\s*\\n\\s*\\*?\\s*", " ")
                .replaceAll("\\{@code (.*?)}", "`$1`")
                .strip());
    }

    private static Markdown metrics() throws IOException {
        Map<String, List<String>> rows = new TreeMap<>();
        try (Stream<Path> files = Files.walk(SOURCE)) {
            for (Path file : files.filter(Files::isRegularFile).toList()) {
                METRIC.matcher(Files.readString(file))
                        .results()
                        .forEach(found -> rows.put(
                                found.group(1),
                                List.of(
                                        code(found.group(1)),
                                        found.group(3) == null
                                                ? ""
                                                : found.group(3).replace('"', '`'),
                                        plain(found.group(2)))));
            }
        }
        return new Markdown()
                .block("# Metrics")
                .block("""
                        `/metrics` on `--admin-listen` is in the Prometheus text format. No label holds a host, Pod or tool, so a sandbox
                        cannot add series. A metric appears only where its feature is in use.""")
                .table(List.of("Metric", "Labels", "Meaning"), List.copyOf(rows.values()));
    }
}
