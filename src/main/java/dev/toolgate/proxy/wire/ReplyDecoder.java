package dev.toolgate.proxy.wire;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DecoderResult;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Reads an origin's replies as leniently as curl does, as long as they have a single reading. What comes out is
 * well formed, so a caller never has to agree with the gateway about a fault.
 */
final class ReplyDecoder extends HttpResponseDecoder {
    private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();
    private static final CharMatcher CONTROL =
            CharMatcher.inRange('\0', '\037').or(CharMatcher.is('\177')).and(CharMatcher.isNot('\t'));
    private static final Pattern CHUNK_SIZE = Pattern.compile("0*(\\p{XDigit}{1,15})[ \t]*+(?:;[^\r]*+)?\r?\n");

    /** Netty insists on CRLF around chunks, so they are read here. It reads heads, trailers and other bodies. */
    private enum Place {
        HEAD,
        CHUNK_SIZE,
        CHUNK,
        REST,
        FAILED
    }

    private final int maxLine;
    private HttpMethod method = HttpMethod.GET;
    private Place place = Place.HEAD;
    private long leftInChunk;
    private boolean http10;
    private boolean heard;
    private boolean sloppy;

    ReplyDecoder(Limits limits) {
        super(RequestDecoder.config(limits).setStrictLineParsing(false).setAllowDuplicateContentLengths(true));
        this.maxLine = limits.headerSize();
    }

    void expectReplyTo(HttpMethod method) {
        this.method = method;
        heard = false;
    }

    /** Whether any byte has come since the request. */
    boolean heardReply() {
        return heard;
    }

    /** Whether anything had to be repaired. Such an origin is not trusted to know where its next reply begins. */
    boolean wasSloppy() {
        return sloppy;
    }

    boolean hasMore() {
        return actualReadableBytes() > 0;
    }

    boolean hasNoBody(HttpMessage head) {
        return !Statuses.hasBody(method, ((HttpResponse) head).status());
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        heard = true;
        if (place == Place.FAILED) {
            in.skipBytes(in.readableBytes());
        } else if (leftInChunk > 0) {
            int length = (int) Math.min(leftInChunk, in.readableBytes());
            leftInChunk -= length;
            out.add(new DefaultHttpContent(in.readRetainedSlice(length)));
        } else if (place == Place.CHUNK_SIZE || place == Place.CHUNK) {
            readChunkLine(context, in, out);
        } else {
            super.decode(context, in, out);
            if (!out.isEmpty() && out.get(out.size() - 1) instanceof LastHttpContent) {
                place = Place.HEAD;
            }
        }
    }

    private void readChunkLine(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        int length = in.bytesBefore(Math.min(in.readableBytes(), maxLine), (byte) '\n') + 1;
        if (length == 0 && in.readableBytes() < maxLine) {
            return;
        }
        String line = in.readCharSequence(length, ISO_8859_1).toString();
        sloppy |= !line.endsWith("\r\n");
        if (place == Place.CHUNK && (line.equals("\r\n") || line.equals("\n"))) {
            place = Place.CHUNK_SIZE;
            return;
        }
        Matcher size = CHUNK_SIZE.matcher(line);
        if (place == Place.CHUNK || !size.matches()) {
            place = Place.FAILED;
            in.skipBytes(in.readableBytes());
            HttpContent failed = new DefaultLastHttpContent();
            failed.setDecoderResult(
                    DecoderResult.failure(new IllegalArgumentException("a chunk is not as long as it says")));
            out.add(failed);
            return;
        }
        leftInChunk = Long.parseLong(size.group(1), 16);
        place = leftInChunk > 0 ? Place.CHUNK : Place.REST;
        if (leftInChunk == 0) {
            super.decode(context, Unpooled.wrappedBuffer(new byte[] {'0', '\r', '\n'}), out);
        }
    }

    /** Always HTTP/1.1: in HTTP/1.0, Netty would refuse chunks and take the first of two different lengths. */
    @Override
    protected HttpMessage createMessage(String[] statusLine) {
        HttpResponse read = (HttpResponse) super.createMessage(statusLine);
        http10 = !read.protocolVersion().isKeepAliveDefault();
        return new DefaultHttpResponse(HttpVersion.HTTP_1_1, read.status(), new RepairingHeaders());
    }

    /** Netty ends a name at white space, and would pass {@code X Y: z} on as {@code X: z}. */
    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
        int next = start + length;
        while (next < line.length && (line[next] == ' ' || line[next] == '\t')) {
            next++;
        }
        boolean whole = place != Place.HEAD || (next < line.length && line[next] == ':');
        return whole ? super.splitHeaderName(line, start, length) : AsciiString.EMPTY_STRING;
    }

    /** Netty asks this once it has all the headers, and before it settles the framing. */
    @Override
    protected boolean isContentAlwaysEmpty(HttpMessage head) {
        HttpHeaders headers = head.headers();
        if (http10 && !headers.containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE, true)) {
            headers.add(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        }
        if (hasNoBody(head)) {
            return true;
        }
        if (headers.contains(HttpHeaderNames.TRANSFER_ENCODING)) {
            sloppy |= http10
                    || headers.contains(HttpHeaderNames.CONTENT_LENGTH)
                    || !RequestDecoder.isOnlyChunked(headers);
            settleCoding(headers);
        }
        place = headers.contains(HttpHeaderNames.TRANSFER_ENCODING) ? Place.CHUNK_SIZE : Place.REST;
        return false;
    }

    /** Leaves {@code chunked} once or not at all. Netty lets it override a length (RFC 9112, section 6.3). */
    private static void settleCoding(HttpHeaders headers) {
        boolean chunked = false;
        for (String coding : LIST.split(String.join(",", headers.getAll(HttpHeaderNames.TRANSFER_ENCODING)))) {
            if (HttpHeaderValues.CHUNKED.contentEqualsIgnoreCase(coding)) {
                chunked = true;
            } else if (!HttpHeaderValues.IDENTITY.contentEqualsIgnoreCase(coding)) {
                throw new IllegalArgumentException("a transfer coding other than chunked");
            }
        }
        headers.remove(HttpHeaderNames.TRANSFER_ENCODING);
        if (chunked) {
            headers.set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
        }
    }

    @Override
    protected void handleTransferEncodingChunkedWithContentLength(HttpMessage head) {
        head.headers().remove(HttpHeaderNames.CONTENT_LENGTH);
        clearContentLength();
    }

    /** Drops a header whose name no client could ask for, and turns control characters into spaces. */
    private final class RepairingHeaders extends DefaultHttpHeaders {
        @Override
        public HttpHeaders add(CharSequence name, Object value) {
            if (HttpHeaderNames.CONTENT_LENGTH.contentEqualsIgnoreCase(name)) {
                sloppy |= contains(name) || value.toString().contains(",");
            }
            try {
                return super.add(name, value);
            } catch (IllegalArgumentException invalid) {
                sloppy = true;
                return name.isEmpty() || HttpHeaderValidationUtil.validateToken(name) >= 0
                        ? this
                        : super.add(
                                name, CONTROL.replaceFrom(value.toString(), ' ').strip());
            }
        }
    }
}
