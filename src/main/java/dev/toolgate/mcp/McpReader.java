package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PushbackReader;
import java.nio.charset.CharacterCodingException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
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

/** Reads a request body in one streaming pass, keeping only what policy judges. */
public final class McpReader {
    private static final Map<Integer, JsonFactory> FACTORIES_BY_DEPTH = new ConcurrentHashMap<>();

    private final Body body;
    private final List<Coding> codings;
    private final BodyLimits limits;
    private final @Nullable ArgumentSelection selection;
    private @Nullable CallArgumentsReader arguments;

    private McpReader(Body body, List<Coding> codings, BodyLimits limits, @Nullable ArgumentSelection selection) {
        this.body = body;
        this.codings = codings;
        this.limits = limits;
        this.selection = selection;
    }

    /**
     * A body whose stream fails is {@link ParsedBody.Unreadable}.
     *
     * @param selection null if no guard applies
     */
    public static ParsedBody read(
            Headers headers, Body body, BodyLimits limits, @Nullable ArgumentSelection selection) {
        if (body.size() == 0) {
            return new ParsedBody.Empty();
        }
        if (body.size() > limits.maxBytes()) {
            return new ParsedBody.TooLarge(limits.maxBytes());
        }
        List<Coding> codings = ContentHeaders.codings(headers).orElse(null);
        if (codings == null) {
            return new ParsedBody.Unreadable("the body's Content-Encoding is not one the gateway can undo");
        }
        McpReader reader = new McpReader(body, codings, limits, selection);
        ParsedBody parsed = reader.read(ContentHeaders.allowUtf8(headers));
        ArgumentSelection narrower = reader.arguments == null ? null : reader.arguments.secondPass();
        if (narrower != null && parsed instanceof ParsedBody.Message) {
            parsed = new McpReader(body, codings, limits, narrower).read(true);
        }
        if (selection != null && parsed instanceof ParsedBody.Message message) {
            try {
                return reader.withSecret(reader.withBody(message, selection.onBody()), selection.secrets());
            } catch (IOException e) {
                return unreadable(e);
            }
        }
        return parsed;
    }

    /**
     * A pass of its own over a body that {@link #read} found to be a message, so that only tracing pays for it.
     *
     * @param secrets what to remove from the arguments; null to leave the arguments out
     */
    public static TraceFields readTraceFields(
            Headers headers, Body body, BodyLimits limits, @Nullable SecretScanner secrets) {
        List<Coding> codings = ContentHeaders.codings(headers).orElseThrow();
        try (DecodedBody decoded = new DecodedBody(body, codings, limits.maxBytes());
                JsonParser json = new McpReader(body, codings, limits, null).open(decoded)) {
            return new TraceFieldsReader(json, secrets).read();
        } catch (IOException | JacksonException callerHasGone) {
            return TraceFields.NONE;
        }
    }

    /** A pass of its own, so that a guard with no rule over the body pays nothing. The first found the JSON valid. */
    private ParsedBody.Message withBody(ParsedBody.Message message, List<ArgumentSelection.Rule> rules)
            throws IOException {
        if (rules.isEmpty() || message.arguments().ambiguity() != null) {
            return message;
        }
        try (DecodedBody decoded = new DecodedBody(body, codings, limits.maxBytes());
                JsonParser json = open(decoded)) {
            json.nextToken();
            return message.with(CallArgumentsReader.readBody(json, rules, message.arguments()));
        }
    }

    /** The method and the tool are logged, so they lose any secret. */
    private ParsedBody.Message withSecret(ParsedBody.Message message, @Nullable SecretScanner scanner)
            throws IOException {
        if (scanner == null) {
            return message;
        }
        try (DecodedBody decoded = new DecodedBody(body, codings, limits.maxBytes())) {
            String kind = scanner.firstIn(decoded.stream(), codings.isEmpty() ? body.size() : limits.maxBytes());
            return kind == null
                    ? message
                    : new ParsedBody.Message(
                            message.id(),
                            scanner.clean(message.method()),
                            message.isToolCall() ? scanner.clean(message.subject()) : message.subject(),
                            message.arguments().withSecret(kind),
                            message.asksForTask());
        }
    }

    private ParsedBody read(boolean utf8) {
        try (DecodedBody decoded = new DecodedBody(body, codings, limits.maxBytes())) {
            ParsedBody parsed = parse(decoded);
            if (parsed instanceof ParsedBody.Unreadable && !codings.isEmpty() && isBlankAsSent()) {
                return new ParsedBody.Empty();
            }
            if (!utf8 && !(parsed instanceof ParsedBody.Empty)) {
                parsed = new ParsedBody.Unreadable("the body's charset is not UTF-8");
            }
            boolean tooLarge = parsed instanceof ParsedBody.Unreadable && decoded.exceedsLimit();
            return tooLarge ? new ParsedBody.TooLarge(limits.maxBytes()) : parsed;
        }
    }

    private boolean isBlankAsSent() {
        return new McpReader(body, List.of(), limits, null).read(true) instanceof ParsedBody.Empty;
    }

    private ParsedBody parse(DecodedBody decoded) {
        try (JsonParser json = open(decoded)) {
            return parse(json);
        } catch (JacksonException e) {
            return unreadable(e.getCause());
        } catch (IOException e) {
            return unreadable(e);
        }
    }

    private ParsedBody parse(JsonParser json) {
        try {
            JsonToken first = json.nextToken();
            if (first == null) {
                return new ParsedBody.Empty();
            }
            if (!first.isStructStart()) {
                return new ParsedBody.Unreadable("the body is not a JSON object or array");
            }
            ParsedBody parsed = first == JsonToken.START_OBJECT ? readMessage(json) : BatchReader.read(json);
            return json.nextToken() == null ? parsed : new ParsedBody.Unreadable("the body holds a second JSON value");
        } catch (StreamConstraintsException e) {
            return json.streamReadContext().getNestingDepth() > limits.maxDepth()
                    ? new ParsedBody.Unreadable(
                            "the body is nested deeper than the limit of " + limits.maxDepth() + " (--max-json-depth)")
                    : new ParsedBody.KeyTooLong();
        }
    }

    /** Jackson's own messages quote the body, so they are not passed on. */
    private static ParsedBody unreadable(@Nullable Throwable cause) {
        if (cause instanceof CharacterCodingException) {
            return new ParsedBody.Unreadable("the body is not valid UTF-8");
        }
        return new ParsedBody.Unreadable(
                cause instanceof IOException
                        ? "the body does not decode as its Content-Encoding says"
                        : "the body is not valid JSON");
    }

    private ParsedBody readMessage(JsonParser json) {
        arguments = selection == null ? null : new CallArgumentsReader(json, selection);
        return Envelope.read(json, arguments);
    }

    private JsonParser open(DecodedBody decoded) throws IOException {
        JsonFactory factory = FACTORIES_BY_DEPTH.computeIfAbsent(limits.maxDepth(), McpReader::factory);
        if (codings.isEmpty() && body.size() <= JsonText.MAX_DECODED_WHOLE) {
            return JsonText.parseWhole(factory, decoded.stream().readNBytes((int) body.size()));
        }
        PushbackReader text = new PushbackReader(new InputStreamReader(decoded.stream(), UTF_8.newDecoder()));
        int first = text.read();
        if (first >= 0 && first != JsonText.BYTE_ORDER_MARK) {
            text.unread(first);
        }
        return factory.createParser(ObjectReadContext.empty(), new ShortDigitRuns(text));
    }

    /** Jackson's default limits, which servers lack, would let a denied call pass a deny-list as "unreadable". */
    private static JsonFactory factory(int maxDepth) {
        return JsonFactory.builder()
                .streamReadConstraints(StreamReadConstraints.builder()
                        .maxNestingDepth(maxDepth)
                        .maxNameLength(BodyLimits.MAX_KEY_LENGTH)
                        .maxNumberLength(Integer.MAX_VALUE)
                        .maxStringLength(Integer.MAX_VALUE)
                        .build())
                // The table of known keys is shared between callers, and gives up on keys whose hashes collide.
                .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
                .disable(StreamReadFeature.AUTO_CLOSE_SOURCE)
                .recyclerPool(JsonRecyclerPools.threadLocalPool())
                .build();
    }
}
