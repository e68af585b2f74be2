package dev.toolgate.manifest.read;

import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.syntax.JsonDocuments;
import dev.toolgate.manifest.syntax.Node;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.manifest.syntax.Problems;
import dev.toolgate.manifest.syntax.SyntaxException;
import dev.toolgate.manifest.syntax.YamlParser;
import java.util.ArrayList;
import java.util.List;

/**
 * What one file, or one reply of an API server, holds.
 *
 * @param objects valid and invalid ones; none if the file does not parse
 * @param problems why the file does not parse; empty if every error belongs to one of its objects
 */
public record ManifestFile(List<Manifest> objects, List<Problem> problems) {
    public static final int MAX_BYTES = 64 << 20;
    public static final ManifestFile EMPTY = new ManifestFile(List.of(), List.of());

    private interface Syntax {
        List<Node> parse(byte[] content, Problems problems) throws SyntaxException;
    }

    /** Reads YAML documents. {@code name} is what errors call the file. */
    public static ManifestFile ofYaml(String name, byte[] content) {
        // JSON is YAML too, but SnakeYAML refuses some of it, such as the escape \/.
        return read(name, content, JsonDocuments.isJson(content) ? JsonDocuments::parse : YamlParser::parse);
    }

    public static ManifestFile ofJson(String name, byte[] content) {
        return read(name, content, JsonDocuments::parse);
    }

    /** Reads JSON from an API server, which has no lines to point to. */
    public static ManifestFile ofReply(String name, byte[] content) {
        return read(name, content, (json, problems) -> JsonDocuments.parseAt(0, json, problems));
    }

    public static ManifestFile unreadable(Problem problem) {
        return new ManifestFile(List.of(), List.of(problem));
    }

    public boolean parses() {
        return problems.isEmpty();
    }

    /** Whether the file and every object in it are free of errors. */
    public boolean isValid() {
        return parses() && objects.stream().allMatch(object -> object.problems().isEmpty());
    }

    private static ManifestFile read(String name, byte[] content, Syntax syntax) {
        if (content.length > MAX_BYTES) {
            return unreadable(Problem.inFile(name, "a file is limited to " + (MAX_BYTES >> 20) + " MiB; split it"));
        }
        Problems duplicateKeys = new Problems(name);
        ObjectReader reader = new ObjectReader(name);
        try {
            syntax.parse(content, duplicateKeys).forEach(reader::read);
        } catch (SyntaxException e) {
            return unreadable(e.in(name));
        } catch (RuntimeException | StackOverflowError e) {
            // One object that trips a parser must not keep the others from loading. The message may quote a Secret.
            return unreadable(Problem.inFile(
                    name, "reading it failed with " + e.getClass().getSimpleName()));
        }
        List<Problem> problems = new ArrayList<>(duplicateKeys.list());
        problems.addAll(reader.unattributed());
        if (problems.isEmpty()) {
            return new ManifestFile(reader.objects(), List.of());
        }
        reader.objects().forEach(object -> problems.addAll(object.problems()));
        return new ManifestFile(List.of(), List.copyOf(problems));
    }
}
