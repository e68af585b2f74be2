package dev.toolgate.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.Arrays;
import java.util.Map;

/** Netty's HTTP/1.1 encoders, but for the text of a head, which they would write to the buffer a byte at a time. */
final class HeadEncoders {
    private static final FastThreadLocal<byte[]> SCRATCH = new FastThreadLocal<>() {
        @Override
        protected byte[] initialValue() {
            return new byte[4096];
        }
    };

    private HeadEncoders() {}

    static final class ForRequests extends HttpRequestEncoder {
        /** The target goes byte for byte. Netty would turn each byte above 127 into two. */
        @Override
        protected void encodeInitialLine(ByteBuf out, HttpRequest head) {
            out.writeBytes((head.method().name() + " " + head.uri() + " HTTP/1.1\r\n").getBytes(ISO_8859_1));
        }

        @Override
        protected void encodeHeaders(HttpHeaders headers, ByteBuf out) {
            writeFields(headers, out);
        }
    }

    static final class ForReplies extends HttpResponseEncoder {
        @Override
        protected void encodeHeaders(HttpHeaders headers, ByteBuf out) {
            writeFields(headers, out);
        }
    }

    private static void writeFields(HttpHeaders headers, ByteBuf out) {
        byte[] lines = SCRATCH.get();
        int end = 0;
        for (var fields = headers.iteratorCharSequence(); fields.hasNext(); ) {
            Map.Entry<CharSequence, CharSequence> field = fields.next();
            int length = field.getKey().length() + field.getValue().length() + 4;
            if (end + length > lines.length) {
                lines = Arrays.copyOf(lines, 2 * (end + length));
            }
            end = copy(field.getKey(), lines, end);
            lines[end++] = ':';
            lines[end++] = ' ';
            end = copy(field.getValue(), lines, end);
            lines[end++] = '\r';
            lines[end++] = '\n';
        }
        out.writeBytes(lines, 0, end);
    }

    /** Returns where the text ends. A character that is no byte becomes "?", so that it cannot turn into a line break. */
    private static int copy(CharSequence text, byte[] target, int at) {
        int length = text.length();
        if (text instanceof AsciiString bytes) {
            bytes.copy(0, target, at, length);
        } else {
            String characters = text.toString();
            for (int i = 0; i < length; i++) {
                target[at + i] = AsciiString.c2b(characters.charAt(i));
            }
        }
        return at + length;
    }
}
