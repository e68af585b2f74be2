package dev.toolgate.manifest.syntax;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import dev.toolgate.manifest.syntax.Node.Mapping;
import dev.toolgate.manifest.syntax.Node.Null;
import dev.toolgate.manifest.syntax.Node.Scalar;
import dev.toolgate.manifest.syntax.Node.Sequence;
import java.io.ByteArrayInputStream;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.events.AliasEvent;
import org.yaml.snakeyaml.events.CollectionStartEvent;
import org.yaml.snakeyaml.events.Event;
import org.yaml.snakeyaml.events.NodeEvent;
import org.yaml.snakeyaml.events.ScalarEvent;
import org.yaml.snakeyaml.nodes.Tag;
import org.yaml.snakeyaml.parser.Parser;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.UnicodeReader;

/**
 * Builds nodes from SnakeYAML's events. Its own node tree keeps two marks and a slice of the input for each value,
 * which is too much for a List of thousands of Pods.
 */
public final class YamlParser {
    static final int MAX_LINE_BYTES = 2 << 20;
    static final int MAX_ALIASED_VALUES = 1_000_000;
    private static final int CHARACTERS_PER_VALUE = 64;
    private static final String MERGE_KEY = "<<";
    private static final Set<String> NULLS = Set.of("", "~", "null", "Null", "NULL");
    private static final Set<Tag> PLAIN_TAGS =
            Set.of(Tag.STR, Tag.INT, Tag.FLOAT, Tag.BOOL, Tag.NULL, Tag.TIMESTAMP, Tag.MAP, Tag.SEQ, Tag.MERGE);

    /** The parts of SnakeYAML's messages that quote the input. */
    private static final Pattern QUOTATION = Pattern.compile(
            ",? but found.*|(?<=escape character|character found|tag handle) .*|(?<=found character) '(?!\\\\t).*'",
            Pattern.DOTALL);

    private record Anchored(Node node, long size) {}

    private final Parser events;
    private final Problems problems;
    private final Map<String, Anchored> anchors = new HashMap<>();
    private final Map<String, String> keys = new HashMap<>();
    private long size;
    private long aliased;

    private YamlParser(Parser events, Problems problems) {
        this.events = events;
        this.problems = problems;
    }

    public static List<Node> parse(byte[] content, Problems problems) throws SyntaxException {
        refuseLongLines(content);
        YamlScanner scanner = new YamlScanner(new UnicodeReader(new ByteArrayInputStream(content)));
        try {
            return new YamlParser(new ParserImpl(scanner), problems).documents();
        } catch (MarkedYAMLException e) {
            throw explain(e);
        } catch (ReaderException e) {
            throw new SyntaxException(
                    0, String.format("not valid YAML: it holds the character U+%04X", e.getCodePoint()));
        } catch (YAMLException | IllegalArgumentException e) {
            throw e.getCause() instanceof CharacterCodingException
                    ? new SyntaxException(0, "not UTF-8 text; save the file as UTF-8")
                    : new SyntaxException(scanner.line(), "not valid YAML");
        }
    }

    private static SyntaxException explain(MarkedYAMLException e) {
        String context = e.getContext() == null || e.getContextMark() == null
                ? ""
                : " (" + e.getContext() + " that starts on line "
                        + (e.getContextMark().getLine() + 1) + ")";
        String hint = context.contains("an alias") ? "; put a value that starts with * in quotes" : "";
        String problem = QUOTATION.matcher(e.getProblem()).replaceAll("");
        return new SyntaxException(e.getProblemMark().getLine() + 1, "not valid YAML: " + problem + context + hint);
    }

    /** SnakeYAML's time for one token grows with the square of its length. */
    private static void refuseLongLines(byte[] content) throws SyntaxException {
        int line = 1;
        int start = 0;
        for (int i = 0; i < content.length; i++) {
            if (content[i] == '\n') {
                line++;
                start = i + 1;
            } else if (i - start >= MAX_LINE_BYTES) {
                throw new SyntaxException(line, "a YAML line is limited to " + (MAX_LINE_BYTES >> 20) + " MiB");
            }
        }
    }

    private List<Node> documents() throws SyntaxException {
        List<Node> documents = new ArrayList<>();
        while (!events.checkEvent(Event.ID.StreamEnd)) {
            if (events.getEvent().is(Event.ID.DocumentStart)) {
                anchors.clear();
                documents.add(node(0));
            }
        }
        return documents;
    }

    private Node node(int depth) throws SyntaxException {
        NodeEvent event = (NodeEvent) events.getEvent();
        int line = event.getStartMark().getLine() + 1;
        if (depth > Node.MAX_DEPTH) {
            throw SyntaxException.tooDeep(line);
        }
        if (event instanceof AliasEvent) {
            return alias(event.getAnchor(), line);
        }
        long before = size++;
        Node node;
        if (event instanceof ScalarEvent scalar) {
            node = scalar(scalar, line);
        } else {
            checkTag(((CollectionStartEvent) event).getTag(), line);
            node = event.is(Event.ID.MappingStart) ? mapping(line, depth) : sequence(line, depth);
        }
        if (event.getAnchor() != null) {
            anchors.put(event.getAnchor(), new Anchored(node, size - before));
        }
        return node;
    }

    private Node alias(String name, int line) throws SyntaxException {
        Anchored anchored = anchors.get(name);
        if (anchored == null) {
            throw new SyntaxException(
                    line,
                    "this alias has no anchor before it in its document; put a value that starts with * in quotes");
        }
        size += anchored.size();
        aliased += anchored.size();
        if (aliased > MAX_ALIASED_VALUES) {
            throw new SyntaxException(line, "aliases expand to more than " + MAX_ALIASED_VALUES + " values");
        }
        return anchored.node().at(line);
    }

    private Node scalar(ScalarEvent event, int line) throws SyntaxException {
        checkTag(event.getTag(), line);
        String text = event.getValue();
        size += text.length() / CHARACTERS_PER_VALUE;
        boolean quoted =
                event.getTag() == null ? !event.isPlain() : Tag.STR.getValue().equals(event.getTag());
        return !quoted && NULLS.contains(text) ? new Null(line) : new Scalar(line, text, quoted);
    }

    private static void checkTag(@Nullable String tag, int line) throws SyntaxException {
        if (tag != null
                && PLAIN_TAGS.stream().noneMatch(plain -> plain.getValue().equals(tag))) {
            throw new SyntaxException(line, "this YAML tag is not supported; put a value that starts with ! in quotes");
        }
    }

    private Node sequence(int line, int depth) throws SyntaxException {
        List<Node> items = new ArrayList<>();
        while (!events.checkEvent(Event.ID.SequenceEnd)) {
            items.add(node(depth + 1));
        }
        events.getEvent();
        return new Sequence(line, List.copyOf(items));
    }

    private Node mapping(int line, int depth) throws SyntaxException {
        Map<String, Node> entries = new LinkedHashMap<>();
        boolean merges = false;
        while (!events.checkEvent(Event.ID.MappingEnd)) {
            Node key = node(depth + 1);
            if (!(key instanceof Scalar name)) {
                throw new SyntaxException(key.line(), "a key must be text; is this a template that was not rendered?");
            }
            merges |= !name.quoted() && name.text().equals(MERGE_KEY);
            String shared = keys.computeIfAbsent(name.text(), text -> text);
            problems.putOnce(entries, shared, node(depth + 1).at(key.line()));
        }
        events.getEvent();
        if (merges) {
            merge(entries);
        }
        return new Mapping(line, ImmutableMap.copyOf(entries));
    }

    /**
     * A mapping's own keys win, then those of the earlier sources. But kubectl lets a source override the keys that
     * stand before the {@code <<}, so a file in which that matters is refused.
     */
    private void merge(Map<String, Node> entries) throws SyntaxException {
        List<String> before = entries.keySet().stream()
                .takeWhile(key -> !key.equals(MERGE_KEY))
                .toList();
        Node sources = requireNonNull(entries.remove(MERGE_KEY));
        Map<String, Node> merged = new LinkedHashMap<>();
        for (Node source : sources instanceof Sequence several ? several.items() : List.of(sources)) {
            if (!(source instanceof Mapping mapping)) {
                throw new SyntaxException(source.line(), "<< takes a mapping or a list of mappings");
            }
            mapping.entries().forEach(merged::putIfAbsent);
        }
        for (String key : before) {
            Node own = requireNonNull(entries.get(key));
            Node other = merged.get(key);
            if (other != null && !content(own).equals(content(other))) {
                problems.add(own.line(), key, "kubectl would take this key from the << after it; put the << first");
            }
        }
        merged.forEach(entries::putIfAbsent);
    }

    /** A view without lines, for comparing. */
    private static Object content(Node node) {
        if (node instanceof Mapping mapping) {
            return Maps.transformValues(mapping.entries(), YamlParser::content);
        }
        return node instanceof Sequence sequence ? Lists.transform(sequence.items(), YamlParser::content) : node.at(0);
    }
}
