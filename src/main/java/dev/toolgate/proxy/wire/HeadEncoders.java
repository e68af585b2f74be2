package dev.toolgate.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponseEncoder;
import java.util.Map;

/** Netty's HTTP/1.1 encoders, but for the text of a head, which they would write to the buffer a byte at a time. */
final class HeadEncoders {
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
        StringBuilder lines = new StringBuilder(256);
        for (var fields = headers.iteratorCharSequence(); fields.hasNext(); ) {
            Map.Entry<CharSequence, CharSequence> field = fields.next();
            // A builder copies a String whole, and any other text a character at a time.
            lines.append(field.getKey().toString())
                    .append(": ")
                    .append(field.getValue().toString())
                    .append("\r\n");
        }
        out.writeBytes(lines.toString().getBytes(ISO_8859_1));
    }
}
