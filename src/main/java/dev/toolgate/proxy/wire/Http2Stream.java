package dev.toolgate.proxy.wire;

import dev.toolgate.enforce.RejectedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2HeadersFrame;
import io.netty.handler.codec.http2.DefaultHttp2ResetFrame;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2DataFrame;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2Exception;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersFrame;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What both ends of an HTTP/2 stream share. Netty gives each stream a channel, and flow control follows it. */
abstract class Http2Stream extends ChannelInboundHandlerAdapter implements HttpStream {
    final Channel channel;

    @Nullable
    Listener listener;

    boolean sentEnd;
    boolean receivedEnd;
    ChannelFuture lastWrite;
    private boolean receivedHead;

    Http2Stream(Channel channel) {
        this.channel = channel;
        this.lastWrite = channel.newSucceededFuture();
    }

    /**
     * Opens the connection's window wide. Streams keep their own windows, and one whose reader is slow then
     * cannot stall the others.
     */
    static void widenWindow(Channel connection) {
        connection.writeAndFlush(new DefaultHttp2WindowUpdateFrame(Integer.MAX_VALUE / 2));
    }

    abstract HttpMessage read(Http2Headers frame);

    abstract Http2Headers frame(HttpMessage head);

    abstract RejectedException malformed(Throwable cause);

    abstract RejectedException lost(String how);

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        if (message instanceof Http2DataFrame data) {
            receivedEnd = data.isEndStream();
            if (!receivedHead) {
                data.release();
                onError(malformed(new IllegalArgumentException("data before the head")));
            } else {
                deliver(
                        receivedEnd
                                ? new DefaultLastHttpContent(data.content())
                                : new DefaultHttpContent(data.content()));
            }
        } else if (message instanceof Http2HeadersFrame headers) {
            receivedEnd = headers.isEndStream();
            headers(headers.headers());
        } else {
            ReferenceCountUtil.release(message);
        }
    }

    private void headers(Http2Headers frame) {
        HttpObject part;
        try {
            part = receivedHead ? Http2Heads.trailers(frame) : read(frame);
        } catch (IllegalArgumentException e) {
            onError(malformed(e));
            return;
        }
        if (part instanceof HttpContent trailers) {
            deliver(trailers);
            return;
        }
        receivedHead = !(part instanceof HttpResponse reply && Statuses.isInterim(reply.status()));
        if (listener != null) {
            listener.head((HttpMessage) part, receivedEnd);
        }
    }

    private void deliver(HttpContent content) {
        if (listener == null) {
            content.release();
        } else {
            listener.content(content);
        }
    }

    @Override
    public void send(HttpMessage head, boolean end) {
        sentEnd = end;
        lastWrite = channel.write(new DefaultHttp2HeadersFrame(frame(head), end));
    }

    @Override
    public ChannelFuture send(HttpContent content) {
        sentEnd = content instanceof LastHttpContent;
        HttpHeaders trailers =
                content instanceof LastHttpContent last ? last.trailingHeaders() : EmptyHttpHeaders.INSTANCE;
        if (content.content().isReadable() || (sentEnd && trailers.isEmpty())) {
            lastWrite = channel.write(new DefaultHttp2DataFrame(content.content(), sentEnd && trailers.isEmpty()));
        } else {
            content.release();
        }
        if (!trailers.isEmpty()) {
            lastWrite = channel.write(new DefaultHttp2HeadersFrame(Http2Heads.of(trailers), true));
        }
        return lastWrite;
    }

    @Override
    public void flush() {
        Channels.flush(channel);
    }

    @Override
    public Channel channel() {
        return channel;
    }

    final void reset(Http2Error error) {
        listener = null;
        if (channel.isActive()) {
            channel.write(new DefaultHttp2ResetFrame(error));
            flush();
            channel.close();
        }
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        if (listener != null) {
            listener.readComplete();
        }
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        if (listener != null) {
            listener.writabilityChanged();
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        onError(lost("the connection ended"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        if (cause instanceof Http2Exception) {
            onError(malformed(cause));
        } else {
            onError(
                    cause.getCause() instanceof IOException
                            ? lost(RejectedException.rootMessage(cause))
                            : RejectedException.of(cause));
        }
    }

    final void onError(RejectedException cause) {
        Listener last = listener;
        listener = null;
        if (last != null) {
            last.onError(cause);
        }
    }
}
