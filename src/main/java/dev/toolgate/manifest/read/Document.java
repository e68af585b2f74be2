package dev.toolgate.manifest.read;

import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Node;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.manifest.syntax.Problems;
import dev.toolgate.manifest.syntax.SyntaxException;
import dev.toolgate.manifest.syntax.YamlParser;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * A YAML file that is not a manifest, such as a file of test cases, read with the same limits and error reports.
 *
 * @param value null if there are problems
 */
public record Document<T>(@Nullable T value, List<Problem> problems) {
    public static <T> Document<T> read(String name, byte[] content, Function<Field, T> reader) {
        if (content.length > ManifestFile.MAX_BYTES) {
            return unreadable(Problem.inFile(name, "a file is limited to " + (ManifestFile.MAX_BYTES >> 20) + " MiB"));
        }
        Problems problems = new Problems(name);
        try {
            List<Node> documents = YamlParser.parse(content, problems);
            if (documents.size() != 1) {
                return unreadable(Problem.inFile(name, "must hold one YAML document, not " + documents.size()));
            }
            T value = reader.apply(Field.root(documents.get(0), problems));
            return new Document<>(
                    problems.isEmpty() ? value : null,
                    problems.list().stream()
                            .sorted(Comparator.comparingInt(
                                    problem -> problem.location().line()))
                            .toList());
        } catch (SyntaxException e) {
            return unreadable(e.in(name));
        }
    }

    public static Map<String, String> labels(Field field) {
        return LabelReader.labels(field);
    }

    /** Converts the field to JSON. */
    public static JsonNode json(Field field) {
        JsonNodeFactory nodes = JsonNodeFactory.instance;
        if (field.is(Node.Mapping.class)) {
            ObjectNode object = nodes.objectNode();
            field.keys().forEach(key -> object.set(key, json(field.get(key))));
            return object;
        }
        if (field.is(Node.Sequence.class)) {
            return nodes.arrayNode().addAll(field.list(Document::json));
        }
        JsonNode constant = JsonBody.constant(field);
        return constant == null ? nodes.stringNode(field.text()) : constant;
    }

    private static <T> Document<T> unreadable(Problem problem) {
        return new Document<>(null, List.of(problem));
    }
}
