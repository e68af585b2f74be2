package dev.toolgate.manifest.syntax;

import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToIntFunction;
import java.util.regex.Pattern;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.TokenStreamLocation;
import tools.jackson.core.json.JsonFactory;

/** Builds nodes from one JSON value, or several in a row. */
public final class JsonDocuments {
    private static final JsonFactory JSON = new JsonFactory();

    /** Jackson's messages quote the input from the first of these on. */
    private static final Pattern QUOTATION = Pattern.compile(" ?(['\"(:]|0x).*", Pattern.DOTALL);

    private JsonDocuments() {}

    public static boolean isJson(byte[] content) {
        try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), content)) {
            while (json.nextToken() == JsonToken.START_OBJECT) {
                json.skipChildren();
            }
            return !json.hasCurrentToken();
        } catch (JacksonException e) {
            return false;
        }
    }

    public static List<Node> parse(byte[] content, Problems problems) throws SyntaxException {
        return parse(content, json -> json.currentTokenLocation().getLineNr(), problems);
    }

    /** Reports everything at the given line. For JSON inside an annotation, or from an API server. */
    public static List<Node> parseAt(int line, byte[] content, Problems problems) throws SyntaxException {
        return parse(content, json -> line, problems);
    }

    private static List<Node> parse(byte[] content, ToIntFunction<JsonParser> lines, Problems problems)
            throws SyntaxException {
        try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), content)) {
            List<Node> documents = new ArrayList<>();
            while (json.nextToken() != null) {
                documents.add(node(json, lines, lines.applyAsInt(json), 0, problems));
            }
            return documents;
        } catch (JacksonException e) {
            TokenStreamLocation where = e.getLocation();
            String problem =
                    QUOTATION.matcher(String.valueOf(e.getOriginalMessage())).replaceAll("");
            throw where == null
                    ? new SyntaxException(0, "not valid JSON: " + problem)
                    : new SyntaxException(
                            where.getLineNr(), "not valid JSON at column " + where.getColumnNr() + ": " + problem);
        }
    }

    private static Node node(JsonParser json, ToIntFunction<JsonParser> lines, int line, int depth, Problems problems)
            throws SyntaxException {
        if (depth > Node.MAX_DEPTH) {
            throw SyntaxException.tooDeep(line);
        }
        switch (json.currentToken()) {
            case START_OBJECT -> {
                Map<String, Node> entries = new LinkedHashMap<>();
                for (String key = json.nextName(); key != null; key = json.nextName()) {
                    int keyLine = lines.applyAsInt(json);
                    json.nextToken();
                    problems.putOnce(entries, key, node(json, lines, keyLine, depth + 1, problems));
                }
                return new Node.Mapping(line, ImmutableMap.copyOf(entries));
            }
            case START_ARRAY -> {
                List<Node> items = new ArrayList<>();
                while (json.nextToken() != JsonToken.END_ARRAY) {
                    items.add(node(json, lines, lines.applyAsInt(json), depth + 1, problems));
                }
                return new Node.Sequence(line, List.copyOf(items));
            }
            case VALUE_NULL -> {
                return new Node.Null(line);
            }
            default -> {
                return new Node.Scalar(line, json.getString(), json.hasToken(JsonToken.VALUE_STRING));
            }
        }
    }
}
