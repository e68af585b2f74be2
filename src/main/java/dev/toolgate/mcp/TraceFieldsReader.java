package dev.toolgate.mcp;

import static java.util.Objects.requireNonNull;

import dev.toolgate.net.Text;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads the {@link TraceFields} of one valid JSON object. */
final class TraceFieldsReader {
    private static final int MAX_ARGUMENTS = 4096;
    private static final int MAX_VALUE = 1024;

    /** Keys whose values are credentials, whatever they look like. */
    private static final Pattern SECRET_KEY = Pattern.compile(
            "(?i)password|passwd|passphrase|secret|credential|authorization|cookie|(api|access|private)[-_]?key|token$");

    private final JsonParser json;
    private final @Nullable SecretScanner secrets;
    private @Nullable String traceparent;
    private @Nullable String tracestate;
    private @Nullable String arguments;

    TraceFieldsReader(JsonParser json, @Nullable SecretScanner secrets) {
        this.json = json;
        this.secrets = secrets;
    }

    TraceFields read() {
        json.nextToken();
        members(key -> {
            if (key.equals("params")) {
                members(this::readParameter);
            }
        });
        return new TraceFields(traceparent, tracestate, arguments);
    }

    private void readParameter(String key) {
        if (key.equals("_meta")) {
            members(this::readMeta);
        } else if (key.equals("arguments") && secrets != null) {
            arguments = copy(secrets);
        }
    }

    private void readMeta(String key) {
        if (key.equals("traceparent")) {
            traceparent = contextValue();
        } else if (key.equals("tracestate")) {
            tracestate = contextValue();
        }
    }

    private @Nullable String contextValue() {
        String text = Envelope.string(json);
        return text == null || text.length() > TraceFields.MAX_CONTEXT_LENGTH ? null : text;
    }

    /** Visits each member of the current value, if it is an object. */
    private void members(Consumer<String> visitor) {
        if (json.isExpectedStartObjectToken()) {
            int depth = json.streamReadContext().getNestingDepth();
            for (String key = json.nextName(); key != null; key = json.nextName()) {
                json.nextToken();
                visitor.accept(key);
                Envelope.skipTo(json, depth);
            }
        }
    }

    /** The current value. Each string is searched before it is cut, so no part of a secret is left at a cut. */
    private String copy(SecretScanner scanner) {
        StringBuilder text = new StringBuilder();
        int outside = json.streamReadContext().getNestingDepth()
                - (json.currentToken().isStructStart() ? 1 : 0);
        for (JsonToken token = json.currentToken(); ; token = json.nextToken()) {
            if (!token.isStructEnd() && !text.isEmpty() && "{[:".indexOf(text.charAt(text.length() - 1)) < 0) {
                text.append(',');
            }
            switch (token) {
                case PROPERTY_NAME -> copyKey(text, scanner);
                case VALUE_STRING -> text.append(JsonRpc.quoted(clean(Envelope.string(json), scanner)));
                default -> text.append(clean(json.getString(), scanner));
            }
            if (text.length() > MAX_ARGUMENTS) {
                return text.substring(0, MAX_ARGUMENTS) + "…";
            }
            if (json.streamReadContext().getNestingDepth() == outside) {
                return text.toString();
            }
        }
    }

    private void copyKey(StringBuilder text, SecretScanner scanner) {
        String key = clean(json.currentName(), scanner);
        text.append(JsonRpc.quoted(key)).append(':');
        if (SECRET_KEY.matcher(key).find()) {
            int depth = json.streamReadContext().getNestingDepth();
            json.nextToken();
            Envelope.skipTo(json, depth);
            text.append(JsonRpc.quoted(SecretScanner.REDACTED));
        }
    }

    private static String clean(@Nullable String text, SecretScanner scanner) {
        return Text.cut(requireNonNull(scanner.clean(text)), MAX_VALUE);
    }
}
