package dev.toolgate.proxy.tunnel;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2FrameTypes;
import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a tunnel's first bytes say it carries.
 *
 * @param serverName the SNI of a TLS hello that has one
 */
public record SniffedProtocol(Kind kind, @Nullable String serverName) {
    public enum Kind {
        TLS,
        HTTP1,
        HTTP2,
        OTHER,
        /** The caller stopped sending before it began. */
        NOTHING
    }

    /** A request line that is still unfinished at this length is left to the HTTP parser and its limit. */
    public static final int MAX_LOOK = 1024;

    private static final int TLS_HANDSHAKE = 0x16;
    private static final int TLS_MAJOR_VERSION = 3;
    private static final String HTTP2_PREFACE = "PRI * HTTP/2.0";
    private static final List<String> METHODS =
            List.of("GET ", "HEAD ", "POST ", "PUT ", "PATCH ", "DELETE ", "OPTIONS ", "CONNECT ", "TRACE ", "PRI ");

    /** As loose as the loosest server: whatever one might take for a request is inspected as one. */
    private static final Pattern REQUEST_LINE = Pattern.compile("(?is)\\S++\\s.*\\sHTTP/\\d.*");

    /** An HTTP/2 server may send its settings unasked, but its client speaks without waiting for them. */
    static boolean isHttp2Settings(ByteBuf greeting) {
        int at = greeting.readerIndex();
        return greeting.readableBytes() >= Http2CodecUtil.FRAME_HEADER_LENGTH
                && greeting.getUnsignedMedium(at) % Http2CodecUtil.SETTING_ENTRY_LENGTH == 0
                && greeting.getByte(at + 3) == Http2FrameTypes.SETTINGS
                && greeting.getInt(at + 5) == 0;
    }

    /** Null while more bytes could change the answer. */
    public static @Nullable Kind classify(String bytes) {
        if (!bytes.isEmpty() && bytes.charAt(0) == TLS_HANDSHAKE) {
            return bytes.length() == 1 ? null : bytes.charAt(1) == TLS_MAJOR_VERSION ? Kind.TLS : Kind.OTHER;
        }
        if (bytes.startsWith(HTTP2_PREFACE)) {
            return Kind.HTTP2;
        }
        String text = bytes.stripLeading();
        int end = text.indexOf('\n');
        String line = end < 0 ? text : text.substring(0, end);
        if (!HTTP2_PREFACE.startsWith(bytes) && REQUEST_LINE.matcher(line).matches()) {
            return Kind.HTTP1;
        }
        // Another protocol may send a few letters and wait, so only the start of a usual method is waited on.
        if (end >= 0 || METHODS.stream().noneMatch(method -> method.startsWith(line) || line.startsWith(method))) {
            return Kind.OTHER;
        }
        return bytes.length() < MAX_LOOK ? null : Kind.HTTP1;
    }
}
