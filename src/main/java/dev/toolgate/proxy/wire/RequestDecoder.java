package dev.toolgate.proxy.wire;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.DecoderResult;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpRequestDecoder;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads one request at a time, and only one whose framing has a single reading. What follows a request stays
 * unparsed until {@link #next}: it may be a pipelined request, or not HTTP at all.
 */
final class RequestDecoder extends HttpRequestDecoder {
    private enum Place {
        BEFORE,
        HEAD,
        BODY,
        AFTER
    }

    private final int headerSize;
    private Place place = Place.BEFORE;
    private int lengths;
    private int fields;
    private int longestParsed;
    private boolean folded;
    private boolean reading;
    private boolean inputEnded;

    RequestDecoder(Limits limits) {
        super(config(limits).setStrictLineParsing(true).setUseRfc9112TransferEncoding(true));
        headerSize = limits.headerSize();
    }

    static HttpDecoderConfig config(Limits limits) {
        return new HttpDecoderConfig()
                .setMaxInitialLineLength(limits.headerSize())
                .setMaxHeaderSize(limits.headerSize())
                .setMaxChunkSize(Integer.MAX_VALUE);
    }

    boolean inHead() {
        return place == Place.HEAD;
    }

    /** The fields of an unfinished head or trailer, and Netty's buffer for a line, which doubles and never shrinks. */
    long weight() {
        return (long) fields * HeadWeight.FIELD + 2L * longestParsed;
    }

    /** Whether bytes wait behind the current request. */
    boolean hasMore() {
        return actualReadableBytes() > 0;
    }

    /** Whether the caller has stopped sending, and all that it sent has been read. */
    boolean exhausted() {
        return inputEnded && (place != Place.AFTER || !hasMore());
    }

    void next(ChannelHandlerContext context) {
        place = Place.BEFORE;
        if (!reading && hasMore()) {
            channelRead(context, Unpooled.EMPTY_BUFFER);
            context.fireChannelReadComplete();
        }
    }

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        reading = true;
        try {
            super.channelRead(context, message);
        } catch (Exception e) {
            context.fireExceptionCaught(e);
        } finally {
            reading = false;
        }
        if (place == Place.AFTER && hasMore() && !context.isRemoved()) {
            context.channel().config().setAutoRead(false);
        }
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) throws Exception {
        if (place == Place.AFTER) {
            return;
        }
        int start = in.readerIndex();
        super.decode(context, in, out);
        weigh(in.readerIndex() - start, out);
        if (place != Place.BODY) {
            folded |= hasFoldedLine(in, start, in.readerIndex());
            place = out.isEmpty() ? Place.HEAD : Place.BODY;
            if (!out.isEmpty() && out.get(0) instanceof HttpRequest head) {
                check(head);
            }
        }
        if (!out.isEmpty() && out.get(out.size() - 1) instanceof LastHttpContent) {
            place = Place.AFTER;
        }
    }

    private void weigh(int consumed, List<Object> out) {
        int parsed = consumed;
        for (Object part : out) {
            fields = 0;
            parsed -= part instanceof HttpContent content ? content.content().readableBytes() : 0;
        }
        longestParsed = Math.max(longestParsed, Math.min(parsed, headerSize));
    }

    /** The superclass would ask for more input whenever it produced nothing, and so undo the pause. */
    @Override
    public void channelReadComplete(ChannelHandlerContext context) throws Exception {
        if (place == Place.AFTER) {
            context.fireChannelReadComplete();
        } else {
            super.channelReadComplete(context);
        }
    }

    /** The superclass would drop the pipelined requests of a caller that half-closes. */
    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        inputEnded |= Channels.endsInput(event);
        context.fireUserEventTriggered(event);
    }

    boolean inputEnded() {
        return inputEnded;
    }

    private void check(HttpRequest head) {
        String fault = head.decoderResult().isSuccess() ? fault(head) : null;
        if (fault != null) {
            head.setDecoderResult(DecoderResult.failure(new IllegalArgumentException(fault)));
        }
    }

    private @Nullable String fault(HttpRequest head) {
        HttpHeaders headers = head.headers();
        boolean old = head.protocolVersion().equals(HttpVersion.HTTP_1_0);
        if (!old && !head.protocolVersion().equals(HttpVersion.HTTP_1_1)) {
            return "the version is neither HTTP/1.0 nor HTTP/1.1";
        }
        if (folded) {
            return "a header line starts with white space";
        }
        if (headers.contains(HttpHeaderNames.TRANSFER_ENCODING) && (old || !isOnlyChunked(headers))) {
            return "the only transfer coding is chunked, once, in HTTP/1.1";
        }
        int hosts = headers.getAll(HttpHeaderNames.HOST).size();
        boolean mayOmitHost = old || head.method().equals(HttpMethod.CONNECT);
        return hosts > 1 || (hosts == 0 && !mayOmitHost) ? "there must be exactly one Host header" : null;
    }

    /** Netty takes the first of two lengths in HTTP/1.0; as HTTP/1.1 it refuses them. */
    @Override
    protected AsciiString splitHeaderName(byte[] line, int start, int length) {
        fields++;
        AsciiString name = super.splitHeaderName(line, start, length);
        if (place != Place.BODY && HttpHeaderNames.CONTENT_LENGTH.contentEqualsIgnoreCase(name) && ++lengths > 1) {
            throw new IllegalArgumentException("there is more than one Content-Length");
        }
        return name;
    }

    @Override
    protected HttpMessage createMessage(String[] initialLine) throws Exception {
        lengths = 0;
        return super.createMessage(initialLine);
    }

    static boolean isOnlyChunked(HttpHeaders headers) {
        List<String> codings = headers.getAll(HttpHeaderNames.TRANSFER_ENCODING);
        return codings.size() == 1 && HttpHeaderValues.CHUNKED.contentEqualsIgnoreCase(codings.get(0));
    }

    /** Netty consumes whole lines, so {@code from} is the start of one. */
    private static boolean hasFoldedLine(ByteBuf in, int from, int to) {
        for (int line = from; line < to; ) {
            byte first = in.getByte(line);
            if (first == ' ' || first == '\t') {
                return true;
            }
            int end = in.indexOf(line, to, (byte) '\n');
            line = end < 0 ? to : end + 1;
        }
        return false;
    }
}
