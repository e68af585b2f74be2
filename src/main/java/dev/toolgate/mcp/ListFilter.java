package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.InputStreamReader;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/**
 * Takes entries out of the lists in a server's message. A list is known by the shape of the result, because a server
 * may answer a request on any stream. No more than one entry is ever held apart from the text.
 */
public final class ListFilter {
    private static final int MAX_ID_LENGTH = 1024;

    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(Integer.MAX_VALUE)
                    .build())
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            // Escaped, a lone surrogate comes out as it went in.
            .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .build();
    private static final JsonFactory WITHOUT_REPEATS =
            JSON.rebuild().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

    /** A list's key, an escaped letter, or UTF-16. Without any, not even a lenient parser finds a list. */
    private static final Pattern TRACE_OF_A_LIST =
            Pattern.compile("(?i)\"(?:tools|resources|resourceTemplates|prompts)\"\\s*+:|\\\\u00[4-7]|\\x00");

    private final byte[] message;
    private boolean holdsList;
    private boolean isRequest;
    private @Nullable String id;

    private ListFilter(byte[] message) {
        this.message = message;
    }

    /** Finds out what the message answers, and whether it holds a list. */
    public static ListFilter scan(byte[] message) throws UnfilterableException {
        ListFilter filter = new ListFilter(message);
        filter.holdsList = filter.findsList();
        return filter;
    }

    /** The message as it may be shown, in one line; null if it holds no list. */
    public static byte @Nullable [] filter(byte[] message, ListView view) throws UnfilterableException {
        ListFilter filter = scan(message);
        return filter.holdsList ? filter.rewrite(view) : null;
    }

    public boolean holdsList() {
        return holdsList;
    }

    /** The id of the call that the message answers, as JSON text. A server's own requests have ids of their own. */
    public @Nullable String resultId() {
        return isRequest && !holdsList ? null : id;
    }

    private boolean findsList() throws UnfilterableException {
        boolean found = false;
        try (JsonParser json = open(JSON, message)) {
            // An array is a batch of messages, so brackets are passed over.
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                found |= token == JsonToken.START_OBJECT && findsListInMessage(json);
            }
            return found;
        } catch (JacksonException e) {
            if (found
                    || TRACE_OF_A_LIST.matcher(new String(message, ISO_8859_1)).find()) {
                throw unfilterable("it is not valid JSON in UTF-8, or is nested too deeply");
            }
            return false;
        }
    }

    private boolean findsListInMessage(JsonParser json) {
        boolean found = false;
        boolean alone = json.streamReadContext().getNestingDepth() == 1;
        for (String key = json.nextName(); key != null; key = json.nextName()) {
            JsonToken value = json.nextToken();
            if (value == JsonToken.START_OBJECT && key.equalsIgnoreCase("result")) {
                for (String member = json.nextName(); member != null; member = json.nextName()) {
                    found |= ListKind.named(member).isPresent();
                    json.nextToken();
                    json.skipChildren();
                }
            } else if (alone && key.equals("id") && value.isScalarValue() && json.getStringLength() <= MAX_ID_LENGTH) {
                id = value == JsonToken.VALUE_STRING ? JsonRpc.quoted(json.getString()) : json.getString();
            } else {
                isRequest |= key.equals("method");
                json.skipChildren();
            }
        }
        return found;
    }

    /** The message as it may be shown, in one line. */
    public byte[] rewrite(ListView view) throws UnfilterableException {
        ByteArrayOutputStream shown = new ByteArrayOutputStream();
        try (JsonParser json = open(WITHOUT_REPEATS, message);
                JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), shown)) {
            do {
                if (json.nextToken() == JsonToken.START_OBJECT) {
                    copyMessage(json, out, view);
                } else {
                    copyToken(json, out);
                }
            } while (!json.streamReadContext().inRoot());
            if (json.nextToken() != null) {
                throw unfilterable("it holds a second JSON value");
            }
        } catch (JacksonException e) {
            throw unfilterable("a key is repeated, which clients read in different ways");
        }
        return shown.toByteArray();
    }

    private void copyMessage(JsonParser json, JsonGenerator out, ListView view) throws UnfilterableException {
        out.writeStartObject();
        for (String key = json.nextName(); key != null; key = json.nextName()) {
            out.writeName(key);
            if (json.nextToken() == JsonToken.START_OBJECT && is(key, "result")) {
                copyResult(json, out, view);
            } else {
                copy(json, out);
            }
        }
        out.writeEndObject();
    }

    private void copyResult(JsonParser json, JsonGenerator out, ListView view) throws UnfilterableException {
        out.writeStartObject();
        for (String member = json.nextName(); member != null; member = json.nextName()) {
            out.writeName(member);
            Optional<ListKind> kind = ListKind.named(member);
            // Go writes an empty list as null.
            if (json.nextToken() != JsonToken.VALUE_NULL && kind.isPresent() && is(member, kind.get().member)) {
                copyList(kind.get(), json, out, view);
            } else if (is(member, "cacheScope")) {
                json.skipChildren();
                out.writeString("private");
            } else {
                copy(json, out);
            }
        }
        out.writeEndObject();
    }

    private void copyList(ListKind kind, JsonParser json, JsonGenerator out, ListView view)
            throws UnfilterableException {
        if (!json.isExpectedStartArrayToken()) {
            throw unfilterable(kind.member + " is not an array");
        }
        out.writeStartArray();
        while (json.nextToken() != JsonToken.END_ARRAY) {
            ByteArrayOutputStream text = new ByteArrayOutputStream();
            String identity = json.isExpectedStartObjectToken() ? copyEntry(kind, json, text) : null;
            if (identity == null) {
                throw unfilterable("an entry of " + kind.member + " has no " + kind.key);
            }
            String entry = text.toString(UTF_8);
            if (view.shows(kind, identity, Suppliers.memoize(() -> ToolDigest.of(entry)))) {
                out.writeRawValue(entry);
            }
        }
        out.writeEndArray();
    }

    /** Returns what identifies the entry, if that is a string. */
    private @Nullable String copyEntry(ListKind kind, JsonParser json, ByteArrayOutputStream text)
            throws UnfilterableException {
        String identity = null;
        try (JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
            out.writeStartObject();
            for (String key = json.nextName(); key != null; key = json.nextName()) {
                out.writeName(key);
                if (json.nextToken() == JsonToken.VALUE_STRING && is(key, kind.key)) {
                    identity = json.getString();
                }
                copy(json, out);
            }
            out.writeEndObject();
        }
        return identity;
    }

    private boolean is(String key, String wanted) throws UnfilterableException {
        if (!key.equals(wanted) && key.equalsIgnoreCase(wanted)) {
            throw unfilterable("a key differs only in case from " + wanted + ", which clients read in different ways");
        }
        return key.equals(wanted);
    }

    private static void copy(JsonParser json, JsonGenerator out) {
        for (int open = copyToken(json, out); open > 0; open += copyToken(json, out)) {
            json.nextToken();
        }
    }

    /** Returns the change in depth. A number keeps its spelling, and so its precision. */
    private static int copyToken(JsonParser json, JsonGenerator out) {
        JsonToken token = json.currentToken();
        if (token.isNumeric()) {
            out.writeNumber(json.getString());
        } else {
            out.copyCurrentEvent(json);
        }
        return token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
    }

    private static JsonParser open(JsonFactory factory, byte[] message) {
        int start = new String(message, 0, Math.min(3, message.length), UTF_8).equals("\ufeff") ? 3 : 0;
        ByteArrayInputStream bytes = new ByteArrayInputStream(message, start, message.length - start);
        return factory.createParser(ObjectReadContext.empty(), new InputStreamReader(bytes, UTF_8.newDecoder()));
    }

    private UnfilterableException unfilterable(String why) {
        return new UnfilterableException(why, id);
    }
}
