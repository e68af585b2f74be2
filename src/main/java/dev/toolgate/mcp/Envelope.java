package dev.toolgate.mcp;

import static dev.toolgate.mcp.ParsedBody.Message.TOOLS_CALL;

import java.io.Writer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.json.JsonReadContext;

/** Collects the parts of one JSON-RPC object that policy looks at: its top level and that of {@code params}. */
final class Envelope {
    private static final int MAX_ID_LENGTH = 1024;

    private final FoldedKeys topKeys = new FoldedKeys();
    private final FoldedKeys paramsKeys = new FoldedKeys();
    private final JsonParser json;
    private final @Nullable CallArgumentsReader arguments;
    private boolean mayCallTool;
    private boolean methodIsNotString;
    private boolean asksForTask;
    private @Nullable String id;
    private @Nullable String method;
    private @Nullable String name;
    private @Nullable String uri;
    private @Nullable String taskId;

    private Envelope(JsonParser json, @Nullable CallArgumentsReader arguments) {
        this.json = json;
        this.arguments = arguments;
    }

    /** Reads from an object's opening brace to its closing one. {@code arguments} is null if no guard applies. */
    static ParsedBody read(JsonParser json, @Nullable CallArgumentsReader arguments) {
        Envelope envelope = new Envelope(json, arguments);
        envelope.members(envelope::readTopMember);
        return envelope.parsed();
    }

    /** Skips until only {@code depth} objects and arrays are open. Jackson would keep each level's last key, so it is wiped. */
    static void skipTo(JsonParser json, int depth) {
        while (json.streamReadContext().getNestingDepth() > depth) {
            if (json.nextToken() == JsonToken.PROPERTY_NAME) {
                ((JsonReadContext) json.streamReadContext()).setCurrentName("");
            }
        }
    }

    private ParsedBody parsed() {
        if (mayCallTool && (topKeys.areAmbiguous() || paramsKeys.areAmbiguous())) {
            return new ParsedBody.Ambiguous();
        }
        // After the test above, since a deny-list lets an unreadable body pass.
        if (methodIsNotString) {
            return new ParsedBody.Unreadable("the body's method is not a string");
        }
        String field = McpHeaders.subjectField(method);
        String subject = field == null
                ? null
                : switch (field) {
                    case "name" -> name;
                    case "uri" -> uri;
                    default -> taskId;
                };
        String tool = TOOLS_CALL.equals(method) ? name : null;
        return new ParsedBody.Message(
                id, method, subject, arguments == null ? CallArguments.NONE : arguments.finish(tool), asksForTask);
    }

    /** Visits each member of the current object, and skips whatever the visitor leaves of its value. */
    private void members(Consumer<String> visitor) {
        int depth = json.streamReadContext().getNestingDepth();
        CallArgumentsReader.Keys guarded = arguments == null ? null : arguments.protocolKeys();
        for (String key = json.nextName(); key != null; key = json.nextName()) {
            json.nextToken();
            if (guarded != null) {
                guarded.add(key);
            }
            visitor.accept(key);
            skipTo(json, depth);
        }
        if (guarded != null) {
            guarded.end();
        }
    }

    private void readTopMember(String key) {
        if (topKeys.add(key) == FoldedKeys.METHOD) {
            String value = string(json);
            methodIsNotString |= value == null;
            mayCallTool |= TOOLS_CALL.equals(value);
            method = key.equals("method") ? value : method;
        } else if (key.equals("params")) {
            name = null;
            uri = null;
            taskId = null;
            asksForTask = false;
            if (json.isExpectedStartObjectToken()) {
                members(this::readParameter);
            }
        } else if (key.equals("id")) {
            id = id(json);
        }
    }

    private void readParameter(String key) {
        paramsKeys.add(key);
        asksForTask |= key.equals("task") && !json.hasToken(JsonToken.VALUE_NULL);
        String text = key.equals("name") || key.equals("uri") || key.equals("taskId") ? string(json) : null;
        switch (key) {
            case "name" -> name = text;
            case "uri" -> uri = text;
            case "taskId" -> taskId = text;
            default -> {}
        }
        if (arguments == null) {
            return;
        }
        if (!key.equals("arguments")) {
            arguments.readSubject(key, text);
        } else if (method == null || mayCallTool) {
            arguments.readArguments(name);
        }
    }

    /** Null unless the current value is a string. It can be read only once, and a very long one is cut short. */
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

    /** Keeps only the start of a string, to bound memory. No name in a rule or a header is as long as what it keeps. */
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
