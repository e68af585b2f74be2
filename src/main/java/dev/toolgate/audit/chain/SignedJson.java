package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.io.JsonStringEncoder;
import tools.jackson.core.json.JsonFactory;

/**
 * A flat JSON object of text and whole numbers. Its signature covers the other fields, sorted and with no spaces, so it
 * survives a receiver that stores it in another layout.
 */
record SignedJson(SortedMap<String, Object> fields, String signature) {
    static final long VERSION = 1;

    private static final String SIGNATURE = "signature";

    static SignedJson sign(Map<String, Object> content, LogKey.Private key) {
        SortedMap<String, Object> fields = new TreeMap<>(content);
        fields.put("version", VERSION);
        fields.put("key", key.publicKey().id());
        return new SignedJson(
                fields, HexFormat.of().formatHex(key.sign(json(fields).getBytes(UTF_8))));
    }

    /** Null unless the text is one such object. */
    static @Nullable SignedJson parse(String text) {
        try (JsonParser parser = Parsers.JSON.createParser(ObjectReadContext.empty(), text)) {
            SignedJson object = parser.nextToken() == null ? null : read(parser);
            return parser.nextToken() == null ? object : null;
        } catch (JacksonException e) {
            return null;
        }
    }

    /** Reads a file of them in any layout, even as an array. */
    static final class Reader implements Closeable {
        private final Path file;
        private final JsonParser parser;
        private int line;

        Reader(Path file) throws IOException {
            if (Files.isDirectory(file)) {
                throw new IOException(file + " is a folder, not a file of checkpoints");
            }
            this.file = file;
            this.parser = Parsers.JSON.createParser(ObjectReadContext.empty(), Files.newInputStream(file));
        }

        /** Null at the end. */
        @Nullable
        SignedJson next() throws IOException {
            try {
                JsonToken token;
                do {
                    token = parser.nextToken();
                    line = parser.currentLocation().getLineNr();
                } while (token == JsonToken.START_ARRAY || token == JsonToken.END_ARRAY);
                SignedJson object = read(parser);
                if (token != null && object == null) {
                    throw new IOException(file + ":" + line + ": not a checkpoint");
                }
                return object;
            } catch (JacksonException e) {
                throw new IOException(
                        file + ":" + parser.currentLocation().getLineNr() + ": not a checkpoint: it is not JSON", e);
            }
        }

        /** Where the last one began. */
        int line() {
            return line;
        }

        @Override
        public void close() {
            parser.close();
        }
    }

    private static @Nullable SignedJson read(JsonParser parser) {
        if (parser.currentToken() != JsonToken.START_OBJECT) {
            return null;
        }
        SortedMap<String, Object> fields = new TreeMap<>();
        for (String name = parser.nextName(); name != null; name = parser.nextName()) {
            JsonToken token = parser.nextToken();
            if ((token != JsonToken.VALUE_STRING && token != JsonToken.VALUE_NUMBER_INT)
                    || fields.put(name, token.isNumeric() ? parser.getLongValue() : parser.getString()) != null) {
                return null;
            }
        }
        return fields.remove(SIGNATURE) instanceof String signature && signature.matches("[0-9a-f]{128}")
                ? new SignedJson(fields, signature)
                : null;
    }

    boolean isSignedBy(LogKey key) {
        return key.signed(json(fields).getBytes(UTF_8), HexFormat.of().parseHex(signature));
    }

    /** 0 if it is left out. */
    long number(String name) {
        return fields.get(name) instanceof Long number ? number : 0;
    }

    /** Empty if it is left out. */
    String text(String name) {
        return fields.get(name) instanceof String text ? text : "";
    }

    /** Without a line end. */
    String line() {
        String signed = json(fields);
        return signed.substring(0, signed.length() - 1) + ",\"" + SIGNATURE + "\":\"" + signature + "\"}";
    }

    private static String json(SortedMap<String, Object> fields) {
        StringBuilder json = new StringBuilder("{");
        for (Map.Entry<String, Object> field : fields.entrySet()) {
            quote(field.getKey(), json.length() == 1 ? json : json.append(','));
            if (field.getValue() instanceof String text) {
                quote(text, json.append(':'));
            } else {
                json.append(':').append(field.getValue());
            }
        }
        return json.append('}').toString();
    }

    private static void quote(String text, StringBuilder json) {
        JsonStringEncoder.getInstance().quoteAsString(text, json.append('"'));
        json.append('"');
    }

    /** A process that only writes loads no parser. */
    private static final class Parsers {
        static final JsonFactory JSON = new JsonFactory();
    }
}
