package dev.toolgate.mcp;

import java.io.Writer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.json.JsonReadContext;

/** Collects the parts of one JSON-RPC object that policy looks at: its top level and that of {@code params}. */
final class Envelope {
    private static final int MAX_ID_LENGTH = 1024;

    private final FoldedKeys topKeys = new FoldedKeys();
    private final FoldedKeys paramsKeys = new FoldedKeys();
    private boolean mayCallTool;
    private @Nullable String id;
    private @Nullable String method;
    private @Nullable String name;
    private @Nullable String uri;
    private @Nullable String taskId;

    private Envelope() {}

    /** Reads from an object's opening brace to its closing one. */
    static ParsedBody read(JsonParser json) {
        Envelope envelope = new Envelope();
        envelope.readTop(json);
        return envelope.parsed();
    }

    /** Passes over the current value. Jackson would keep the last key of every level, so each is wiped. */
    static void skip(JsonParser json) {
        for (int open = json.currentToken().isStructStart() ? 1 : 0; open > 0; ) {
            JsonToken token = json.nextToken();
            if (token == JsonToken.PROPERTY_NAME) {
                ((JsonReadContext) json.streamReadContext()).setCurrentName("");
            } else if (token.isStructStart()) {
                open++;
            } else if (token.isStructEnd()) {
                open--;
            }
        }
    }

    private ParsedBody parsed() {
        if (mayCallTool && (topKeys.areAmbiguous() || paramsKeys.areAmbiguous())) {
            return new ParsedBody.Ambiguous();
        }
        String field = McpHeaders.subjectField(method);
        String subject = field == null
                ? null
                : switch (field) {
                    case "name" -> name;
                    case "uri" -> uri;
                    default -> taskId;
                };
        return new ParsedBody.Message(id, method, subject);
    }

    private void readTop(JsonParser json) {
        for (String key = json.nextName(); key != null; key = json.nextName()) {
            json.nextToken();
            if (topKeys.add(key) == FoldedKeys.METHOD) {
                String value = string(json);
                mayCallTool |= ParsedBody.Message.TOOLS_CALL.equals(value);
                method = key.equals("method") ? value : method;
            } else if (key.equals("params")) {
                readParams(json);
            } else if (key.equals("id")) {
                id = id(json);
            }
            skip(json);
        }
    }

    private void readParams(JsonParser json) {
        name = null;
        uri = null;
        taskId = null;
        if (!json.isExpectedStartObjectToken()) {
            return;
        }
        for (String key = json.nextName(); key != null; key = json.nextName()) {
            json.nextToken();
            paramsKeys.add(key);
            switch (key) {
                case "name" -> name = string(json);
                case "uri" -> uri = string(json);
                case "taskId" -> taskId = string(json);
                default -> {}
            }
            skip(json);
        }
    }

    static @Nullable String string(JsonParser json) {
        if (!json.hasToken(JsonToken.VALUE_STRING)) {
            return null;
        }
        if (json.streamReadInputSource() == null) {
            return json.getString(); // the whole text is in memory, so it is short
        }
        Prefix prefix = new Prefix();
        json.readString(prefix);
        return prefix.text.toString();
    }

    private static @Nullable String id(JsonParser json) {
        if (json.currentToken().isNumeric()) {
            return json.getStringLength() > MAX_ID_LENGTH ? null : json.getString();
        }
        String id = string(json);
        if (id == null || id.length() > MAX_ID_LENGTH) {
            return null;
        }
        return JsonRpc.quoted(id);
    }

    /** Keeps the start of a string: far more than a rule or a header could spell, and far less than a body. */
    private static final class Prefix extends Writer {
        private final StringBuilder text = new StringBuilder();

        @Override
        public void write(char[] chars, int offset, int length) {
            text.append(chars, offset, Math.min(length, BodyLimits.MAX_KEY_LENGTH - text.length()));
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
    }
}
