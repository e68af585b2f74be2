package dev.toolgate.proxy.wire;

import dev.toolgate.enforce.RejectedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpObjectDecoder;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** What both ends of an HTTP/1.1 connection share: it carries one stream at a time, and is that stream. */
abstract class Http1Stream extends ChannelInboundHandlerAdapter implements HttpStream {
    final Channel channel;
    final Deadline deadline;
    final Http1Writer writer = new Http1Writer();

    @Nullable
    Listener listener;

    boolean sentEnd;
    boolean receivedEnd;
    boolean keepAlive;

    /** Netty follows even a bodiless head with an empty last part; the two are delivered as one. */
    private @Nullable HttpMessage bodiless;

    Http1Stream(Channel channel) {
        this.channel = channel;
        this.deadline = new Deadline(channel.eventLoop());
    }

    /** Notes a well-formed head, and says whether a body follows it. */
    abstract boolean begin(HttpMessage head) throws RejectedException;

    abstract RejectedException malformed(Throwable cause);

    abstract RejectedException lost(@Nullable Throwable cause);

    /** The peer's message ended with nobody listening. */
    void endedUnheard() {}

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        try {
            if (!(message instanceof HttpObject part)) {
                throw malformed(new IllegalStateException("bytes outside a message"));
            }
            if (part.decoderResult().isFailure()) {
                throw malformed(part.decoderResult().cause());
            }
            if (part instanceof HttpMessage head) {
                head(head);
            } else {
                content((HttpContent) part);
            }
        } catch (RejectedException refusal) {
            ReferenceCountUtil.release(message);
            onError(refusal);
        }
    }

    private void head(HttpMessage head) throws RejectedException {
        if (!begin(head)) {
            bodiless = head;
        } else if (listener != null) {
            listener.head(head, false);
        }
    }

    private void content(HttpContent content) {
        HttpMessage head = bodiless;
        bodiless = null;
        boolean end = content instanceof LastHttpContent && !isInterim(head);
        receivedEnd |= end;
        if (listener == null) {
            content.release();
            if (end) {
                endedUnheard();
            }
        } else if (head == null) {
            listener.content(content);
        } else {
            content.release();
            listener.head(head, end);
        }
    }

    /** Writes a head whose framing headers are settled. */
    final void write(HttpMessage head, boolean mayHaveBody, boolean end) {
        writer.head(head, mayHaveBody, end);
        sentEnd = end;
    }

    @Override
    public ChannelFuture send(HttpContent content) {
        sentEnd = content instanceof LastHttpContent;
        return writer.content(content);
    }

    @Override
    public void flush() {
        channel.flush();
    }

    @Override
    public Channel channel() {
        return channel;
    }

    @Override
    public int window() {
        return 0;
    }

    @Override
    public void abort() {
        listener = null;
        keepAlive = false;
        channel.close();
    }

    @Override
    public Channel detach() {
        listener = null;
        deadline.cancel();
        ChannelPipeline pipeline = channel.pipeline();
        if (pipeline.context(this) != null) {
            pipeline.replace(this, null, new InboundBuffer());
            pipeline.remove(writer);
            pipeline.remove(HttpObjectDecoder.class);
        }
        return channel;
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
        onError(lost(null));
        deadline.cancel();
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        boolean network = cause instanceof IOException || cause instanceof DecoderException;
        onError(network ? lost(cause) : RejectedException.of(cause));
        channel.close();
    }

    void onError(RejectedException cause) {
        keepAlive = false;
        Listener last = listener;
        listener = null;
        if (last == null) {
            close();
        } else {
            last.onError(cause);
        }
    }

    private static boolean isInterim(@Nullable HttpMessage head) {
        return head instanceof HttpResponse reply && Statuses.isInterim(reply.status());
    }
}
