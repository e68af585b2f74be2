package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableList;
import com.google.common.primitives.Doubles;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.JsonRpc;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonReadFeature;
import tools.jackson.core.util.JsonRecyclerPools;

/** What it takes to route one JSON-RPC message. It reads as much as it can of a faulty one, and no verdict rests on it. */
final class Frame {
    static final String INITIALIZE = "initialize";
    static final String CANCELLED = "notifications/cancelled";
    private static final String RESERVED = "io.modelcontextprotocol/";
    private static final int MAX_DEPTH = 100_000;

    private static final JsonFactory JSON = JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxNestingDepth(MAX_DEPTH)
                    .maxNameLength(BodyLimits.MAX_KEY_LENGTH)
                    .maxNumberLength(BodyLimits.MAX_KEY_LENGTH)
                    .maxStringLength(BodyLimits.MAX_KEY_LENGTH)
                    .build())
            .disable(TokenStreamFactory.Feature.CHARSET_DETECTION)
            .disable(TokenStreamFactory.Feature.FAIL_ON_SYMBOL_HASH_OVERFLOW)
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .recyclerPool(JsonRecyclerPools.threadLocalPool())
            .build();

    /** An id or a token: its JSON text, and the bytes of the message that spell it. */
    record Id(String json, int from, int to) {
        /** Equal for the spellings of one value, as a server that reads {@code 1.0} may answer {@code 1}. */
        String key() {
            Double number = json.startsWith("\"") || Longs.tryParse(json) != null ? null : Doubles.tryParse(json);
            return number != null && number == number.longValue() ? Long.toString(number.longValue()) : json;
        }
    }

    @Nullable
    Id id;

    @Nullable
    String method;

    @Nullable
    String name;

    @Nullable
    Id progressToken;

    /** The call that a cancellation, or a notification of a subscription, is about. */
    @Nullable
    Id about;

    /** The version of MCP in {@code _meta}, where messages have it from 2026-07-28 on. */
    @Nullable
    String ownVersion;

    /** The version that {@code initialize} offers, or that its result settles. */
    @Nullable
    String handshakeVersion;

    boolean hasCapabilities;
    int errorCode;

    /** Whether it is JSON-RPC at all, and not, say, a line of a server's log. */
    boolean isRpc;

    private Frame() {}

    static Frame of(byte[] message) {
        int mark = message.length >= 3
                        && message[0] == (byte) 0xef
                        && message[1] == (byte) 0xbb
                        && message[2] == (byte) 0xbf
                ? 3
                : 0;
        byte[] text = message;
        if (mark > 0) {
            text = message.clone();
            Arrays.fill(text, 0, mark, (byte) ' ');
        }
        return new Frame().read(JSON.createParser(ObjectReadContext.empty(), text));
    }

    static Frame of(InputStream message) {
        return new Frame().read(JSON.createParser(ObjectReadContext.empty(), message));
    }

    /** The id that a reply is due to, if this is a request. */
    @Nullable
    Id requestId() {
        return method == null ? null : id;
    }

    /** The id of the request that this answers, if it is a response. */
    @Nullable
    Id responseId() {
        return method == null ? id : null;
    }

    /** The message with other JSON text in place of some of its ids. */
    static byte[] replace(byte[] message, Map<Id, String> changes) {
        ByteArrayOutputStream out = new ByteArrayOutputStream(message.length);
        int at = 0;
        for (Id id : ImmutableList.sortedCopyOf(Comparator.comparingInt(Id::from), changes.keySet())) {
            out.write(message, at, id.from() - at);
            out.writeBytes(requireNonNull(changes.get(id)).getBytes(UTF_8));
            at = id.to();
        }
        out.write(message, at, message.length - at);
        return out.toByteArray();
    }

    private Frame read(JsonParser json) {
        try (json) {
            if (json.nextToken() == JsonToken.START_ARRAY) {
                json.nextToken();
                members(json, key -> isRpc |= key.equals("jsonrpc"));
            } else {
                members(json, key -> readTop(key, json));
            }
        } catch (JacksonException e) {
            // What came before the fault stands.
        }
        return this;
    }

    private void readTop(String key, JsonParser json) {
        isRpc |= key.equals("jsonrpc") || (id != null && (key.equals("result") || key.equals("error")));
        switch (key) {
            case "id" -> id = id(json);
            case "method" -> method = requireNonNullElse(string(json), "");
            case "params" -> members(json, member -> readParameter(member, json));
            case "result" ->
                members(json, member -> {
                    if (member.equals("protocolVersion")) {
                        handshakeVersion = string(json);
                    }
                });
            case "error" ->
                members(json, member -> {
                    if (member.equals("code") && json.hasToken(JsonToken.VALUE_NUMBER_INT)) {
                        errorCode = requireNonNullElse(Ints.tryParse(json.getString()), 0);
                    }
                });
            default -> {}
        }
    }

    private void readParameter(String key, JsonParser json) {
        switch (key) {
            case "protocolVersion" -> handshakeVersion = string(json);
            case "name" -> name = string(json);
            case "requestId" -> about = id(json);
            case "progressToken" -> progressToken = id(json);
            case "_meta" ->
                members(json, member -> {
                    switch (member) {
                        case RESERVED + "protocolVersion" -> ownVersion = string(json);
                        case RESERVED + "clientCapabilities" -> hasCapabilities = true;
                        case RESERVED + "subscriptionId" -> about = id(json);
                        case "progressToken" -> progressToken = id(json);
                        default -> {}
                    }
                });
            default -> {}
        }
    }

    private static void members(JsonParser json, Consumer<String> visitor) {
        if (json.hasToken(JsonToken.START_OBJECT)) {
            for (String key = json.nextName(); key != null; key = json.nextName()) {
                json.nextToken();
                visitor.accept(key);
                json.skipChildren();
            }
        }
    }

    private static @Nullable String string(JsonParser json) {
        return json.hasToken(JsonToken.VALUE_STRING) ? json.getString() : null;
    }

    private static @Nullable Id id(JsonParser json) {
        int from = (int) json.currentTokenLocation().getByteOffset();
        if (json.currentToken().isNumeric()) {
            return new Id(json.getString(), from, from + json.getStringLength());
        }
        String text = string(json);
        return text == null
                ? null
                : new Id(
                        JsonRpc.quoted(text), from, (int) json.currentLocation().getByteOffset());
    }
}
