package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import java.io.ByteArrayInputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.StreamReadFeature;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.exc.StreamConstraintsException;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.util.JsonRecyclerPools;

/**
 * Takes entries out of the lists in a server's message. A list is known by the shape of the result, because a server
 * may answer a request on any stream. What is kept is copied byte for byte, and never decoded.
 */
public final class ListFilter {
    private static final int MAX_ID_LENGTH = 1024;

    /** For ids, numbers and the names of entries. Other strings are skipped, so they may be of any length. */
    private static final int MAX_DECODED_LENGTH = 1 << 20;

    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(MAX_DECODED_LENGTH)
                    .build())
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .recyclerPool(JsonRecyclerPools.threadLocalPool())
            .build();
    private static final JsonFactory WITHOUT_REPEATS =
            JSON.rebuild().enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION).build();

    /**
     * A list's key, an escaped letter, or UTF-16. Without any, not even a lenient parser finds a list. A key may end its
     * line, as the text may be an event stream whose next {@code data} line has the colon.
     */
    private static final Pattern TRACE_OF_A_LIST = Pattern.compile(
            "(?i)\"(?:tools|resources|resourceTemplates|prompts)\"[ \\t]*+[:\\r\\n]|\\\\u00[4-7]|\\x00");

    private final byte[] message;
    private boolean holdsList;
    private boolean isRequest;

    /** How many keys the parser may be holding, to find a repeat among them. */
    private int keys;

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
        JsonCopy out = new JsonCopy(message, startOf(message));
        keys = 0;
        try (JsonParser json = open(WITHOUT_REPEATS, message)) {
            do {
                if (copyToken(json, out) == JsonToken.START_OBJECT) {
                    copyMessage(json, out, view);
                }
            } while (!json.streamReadContext().inRoot());
            if (json.nextToken() != null) {
                throw unfilterable("it holds a second JSON value");
            }
        } catch (StreamConstraintsException e) {
            throw unfilterable("the name of an entry is over " + MAX_DECODED_LENGTH + " characters");
        } catch (JacksonException e) {
            throw unfilterable("a key is repeated, which clients read in different ways");
        }
        return out.toByteArray();
    }

    private void copyMessage(JsonParser json, JsonCopy out, ListView view) throws UnfilterableException {
        while (copyToken(json, out) == JsonToken.PROPERTY_NAME) {
            String key = json.currentName();
            if (copyToken(json, out) == JsonToken.START_OBJECT && is(key, "result")) {
                copyResult(json, out, view);
            } else {
                copyChildren(json, out);
            }
        }
    }

    private void copyResult(JsonParser json, JsonCopy out, ListView view) throws UnfilterableException {
        while (copyToken(json, out) == JsonToken.PROPERTY_NAME) {
            String member = json.currentName();
            Optional<ListKind> kind = ListKind.named(member);
            int value = out.size();
            // Go writes an empty list as null.
            if (copyToken(json, out) != JsonToken.VALUE_NULL && kind.isPresent() && is(member, kind.get().member)) {
                copyList(kind.get(), json, out, view);
            } else {
                copyChildren(json, out);
                if (is(member, "cacheScope")) {
                    out.replaceFrom(value, "\"private\"");
                }
            }
        }
    }

    private void copyList(ListKind kind, JsonParser json, JsonCopy out, ListView view) throws UnfilterableException {
        if (!json.isExpectedStartArrayToken()) {
            throw unfilterable(kind.member + " is not an array");
        }
        int keysAround = keys;
        for (int entry = out.size(); copyToken(json, out) != JsonToken.END_ARRAY; entry = out.size()) {
            String identity = json.isExpectedStartObjectToken() ? copyEntry(kind, json, out) : null;
            if (identity == null) {
                throw unfilterable("an entry of " + kind.member + " has no " + kind.key);
            }
            ByteBuffer text = out.valueFrom(entry);
            if (!view.shows(kind, identity, Suppliers.memoize(() -> ToolDigest.of(text)))) {
                out.replaceFrom(entry, "");
            }
            keys = keysAround;
        }
    }

    /** Returns what identifies the entry, if that is a string. */
    private @Nullable String copyEntry(ListKind kind, JsonParser json, JsonCopy out) throws UnfilterableException {
        String identity = null;
        while (copyToken(json, out) == JsonToken.PROPERTY_NAME) {
            String key = json.currentName();
            if (copyToken(json, out) == JsonToken.VALUE_STRING && is(key, kind.key)) {
                identity = json.getString();
            }
            copyChildren(json, out);
        }
        return identity;
    }

    private boolean is(String key, String wanted) throws UnfilterableException {
        if (!key.equals(wanted) && key.equalsIgnoreCase(wanted)) {
            throw unfilterable("a key differs only in case from " + wanted + ", which clients read in different ways");
        }
        return key.equals(wanted);
    }

    /** Copies the rest of the object or array that has just begun, if one has. */
    private void copyChildren(JsonParser json, JsonCopy out) throws UnfilterableException {
        for (int open = json.currentToken().isStructStart() ? 1 : 0; open > 0; ) {
            JsonToken token = copyToken(json, out);
            open += token.isStructStart() ? 1 : token.isStructEnd() ? -1 : 0;
        }
    }

    private JsonToken copyToken(JsonParser json, JsonCopy out) throws UnfilterableException {
        JsonToken token = json.nextToken();
        if (token == JsonToken.PROPERTY_NAME && ++keys > BodyLimits.MAX_COMPARED_KEYS) {
            throw unfilterable(
                    "an entry, with what surrounds its list, has over " + BodyLimits.MAX_COMPARED_KEYS + " keys");
        }
        out.copy(token);
        return token;
    }

    /** Where the text begins, after any byte order mark. */
    private static int startOf(byte[] message) {
        return new String(message, 0, Math.min(3, message.length), UTF_8).equals("\ufeff") ? 3 : 0;
    }

    private static JsonParser open(JsonFactory factory, byte[] message) {
        if (message.length <= JsonText.MAX_DECODED_WHOLE) {
            return JsonText.parseWhole(factory, message);
        }
        int start = startOf(message);
        ByteArrayInputStream bytes = new ByteArrayInputStream(message, start, message.length - start);
        return factory.createParser(ObjectReadContext.empty(), new InputStreamReader(bytes, UTF_8.newDecoder()));
    }

    private UnfilterableException unfilterable(String why) {
        return new UnfilterableException(why, id);
    }
}
