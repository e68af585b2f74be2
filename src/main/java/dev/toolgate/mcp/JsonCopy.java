package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import tools.jackson.core.JsonToken;

/**
 * Copies valid JSON as a parser reads it, token by token and without its white space. Each token keeps the bytes that
 * the server wrote: a generator would respell escapes, and would need a long string decoded whole.
 */
final class JsonCopy extends ByteArrayOutputStream {
    private final byte[] source;
    private int at;

    JsonCopy(byte[] source, int start) {
        super(source.length);
        this.source = source;
        this.at = start;
    }

    /** Copies the next token of the source, which the parser has found to be {@code token}. */
    void copy(JsonToken token) {
        while (isBetweenTokens(source[at])) {
            at++;
        }
        int start = at++;
        if (source[start] == '"') {
            for (byte next = source[at++]; next != '"'; next = source[at++]) {
                at += next == '\\' ? 1 : 0;
            }
        } else if (token.isScalarValue()) {
            while (at < source.length && !isBetweenTokens(source[at]) && source[at] != ']' && source[at] != '}') {
                at++;
            }
        }
        if (count > 0 && !token.isStructEnd() && "{[:".indexOf(buf[count - 1]) < 0) {
            write(',');
        }
        write(source, start, at - start);
        if (token == JsonToken.PROPERTY_NAME) {
            write(':');
        }
    }

    /** Puts {@code json} in place of all that was copied since the copy had that size. */
    void replaceFrom(int size, String json) {
        count = size;
        writeBytes(json.getBytes(UTF_8));
    }

    /** The value that was copied since the copy had that size. */
    ByteBuffer valueFrom(int size) {
        int start = buf[size] == ',' ? size + 1 : size;
        return ByteBuffer.wrap(buf, start, count - start);
    }

    private static boolean isBetweenTokens(byte next) {
        return next <= ' ' || next == ',' || next == ':';
    }
}
