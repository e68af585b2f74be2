package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Bytes;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;

/** Request bodies for tests. JSON is written with single quotes. */
public final class Bodies {
    private Bodies() {}

    public static byte[] json(String text) {
        return text.replace('\'', '"').getBytes(UTF_8);
    }

    public static String call(String tool) {
        return "{'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'" + tool + "'}}";
    }

    static ParsedBody.Message message(String id, String method, String subject) {
        return new ParsedBody.Message(id, method, subject, CallArguments.NONE, false);
    }

    static byte[] gzip(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new GZIPOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    static byte[] deflate(byte[] plain) throws IOException {
        ByteArrayOutputStream packed = new ByteArrayOutputStream();
        try (OutputStream out = new DeflaterOutputStream(packed)) {
            out.write(plain);
        }
        return packed.toByteArray();
    }

    static ParsedBody read(byte[] body, String... headers) {
        return read(null, body, headers);
    }

    /** A short body is decoded whole and a long one streamed, so each case is also tried with spaces after it. */
    static ParsedBody read(ArgumentSelection selection, byte[] body, String... headers) {
        Headers head = Headers.of(headers);
        ParsedBody parsed = McpReader.read(head, Body.of(body), BodyLimits.DEFAULTS, selection);
        if (body.length < 4096 && head.all("content-encoding").isEmpty()) {
            Body padded = Body.of(Bytes.concat(body, json(" ".repeat(4096))));
            assertThat(McpReader.read(head, padded, BodyLimits.DEFAULTS, selection))
                    .isEqualTo(parsed);
        }
        return parsed;
    }
}
