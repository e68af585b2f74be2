package dev.toolgate.proxy.wire;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.decision.Reason;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.TooLongFrameException;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.TooLongHttpLineException;
import org.jspecify.annotations.Nullable;

/** A caller's HTTP/1.1 connection. Its requests are served in order, each after the reply before it. */
public final class Http1Caller extends Http1Stream {
    private final Limits limits;
    private final Acceptor acceptor;
    private final RequestDecoder decoder;
    private boolean busy;
    private boolean headTimed;
    private boolean draining;
    private boolean waitingToWrite;
    private HttpMethod method = HttpMethod.GET;
    private boolean http10;
    private boolean awaitsContinue;

    private Http1Caller(Channel channel, Limits limits, Acceptor acceptor) {
        super(channel);
        this.limits = limits;
        this.acceptor = acceptor;
        this.decoder = new RequestDecoder(limits);
    }

    public static void serve(Channel channel, Limits limits, Acceptor acceptor) {
        Http1Caller caller = new Http1Caller(channel, limits, acceptor);
        channel.pipeline().addLast(caller.decoder, caller.writer, caller);
        caller.deadline.set(limits.idleTimeout(), channel::close);
    }

    @Override
    boolean begin(HttpMessage head) {
        method = ((HttpRequest) head).method();
        http10 = head.protocolVersion().equals(HttpVersion.HTTP_1_0);
        awaitsContinue = HttpUtil.is100ContinueExpected(head);
        keepAlive = HttpUtil.isKeepAlive(head);
        accept();
        return HttpUtil.getContentLength(head, 0L) > 0 || HttpUtil.isTransferEncodingChunked(head);
    }

    private void accept() {
        busy = true;
        headTimed = false;
        deadline.clear();
        listener = acceptor.accept(this, method.equals(HttpMethod.CONNECT));
    }

    @Override
    RejectedException malformed(Throwable cause) {
        if (cause instanceof PrematureChannelClosureException) {
            return RejectedException.hungUp();
        }
        if (!busy) {
            accept();
        }
        if (cause instanceof TooLongFrameException) {
            return RejectedException.blocked(
                    Reason.HEAD_TOO_LARGE,
                    cause instanceof TooLongHttpLineException ? 414 : 431,
                    "the request's head is over " + limits.headerSize() + " bytes (--max-header-size)");
        }
        return RejectedException.badRequest("malformed HTTP: " + RejectedException.complaint(cause));
    }

    @Override
    RejectedException lost(@Nullable Throwable cause) {
        return RejectedException.hungUp();
    }

    @Override
    public void send(HttpMessage head, boolean end) {
        HttpResponseStatus status = ((HttpResponse) head).status();
        if (status.code() < 200 || status.code() == 204) {
            head.headers().remove(HttpHeaderNames.CONTENT_LENGTH); // RFC 9110, section 8.6
        }
        if (Statuses.isInterim(status)) {
            awaitsContinue &= status.code() != 100;
            if (!http10) {
                write(head, false, false);
            }
            return;
        }
        boolean leavesHttp = status.code() == 101 || (method.equals(HttpMethod.CONNECT) && status.code() == 200);
        boolean hasBody = Statuses.hasBody(method, status);
        if (!leavesHttp) {
            frame(head, hasBody, end);
        }
        write(head, hasBody, end);
    }

    @Override
    public ChannelFuture send(HttpContent content) {
        ChannelFuture written = super.send(content);
        return http10 && sentEnd ? written.addListener(done -> Channels.markComplete(channel)) : written;
    }

    private void frame(HttpMessage head, boolean hasBody, boolean end) {
        HttpHeaders headers = head.headers();
        if (hasBody && end) {
            headers.set(HttpHeaderNames.CONTENT_LENGTH, HttpHeaderValues.ZERO);
        } else if (hasBody && !headers.contains(HttpHeaderNames.CONTENT_LENGTH)) {
            if (http10) {
                keepAlive = false;
                Channels.markIncomplete(channel);
            } else {
                headers.set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
            }
        }
        // A caller that never got its 100 may or may not send the body, so what follows could not be framed.
        boolean bodyInDoubt = awaitsContinue && !receivedEnd;
        keepAlive &= !draining && !bodyInDoubt && !headers.contains(HttpHeaderNames.CONNECTION);
        if (!keepAlive) {
            headers.set(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
        } else if (http10) {
            headers.set(HttpHeaderNames.CONNECTION, HttpHeaderValues.KEEP_ALIVE);
        }
    }

    @Override
    public void close() {
        listener = null;
        if (!sentEnd || !keepAlive || draining) {
            hangUp();
        } else if (receivedEnd) {
            next();
        } else {
            // The rest of a refused request is read and dropped, so that the connection can carry another.
            channel.config().setAutoRead(true);
            deadline.set(limits.bodyTimeout(), this::hangUp);
        }
    }

    /** The reply before this one is whole, and may still be waiting for its flush. */
    @Override
    public void abort() {
        flush();
        super.abort();
    }

    @Override
    void endedUnheard() {
        close();
    }

    private void hangUp() {
        busy = true;
        keepAlive = false;
        deadline.cancel();
        Channels.closeGently(channel, limits.idleTimeout());
    }

    private void next() {
        deadline.set(limits.idleTimeout(), channel::close);
        // A caller that pipelines without reading must not pile replies up in the gateway.
        waitingToWrite = !channel.isWritable();
        ChannelHandlerContext context = channel.pipeline().context(decoder);
        if (waitingToWrite || context == null) {
            return;
        }
        busy = sentEnd = receivedEnd = false;
        method = HttpMethod.GET;
        channel.config().setAutoRead(true);
        decoder.next(context);
        if (decoder.inputEnded()) {
            channel.eventLoop().execute(this::noticeEndOfInput);
        }
    }

    @Override
    public Channel detach() {
        super.detach();
        if (decoder.inputEnded()) {
            channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);
        }
        return channel;
    }

    @Override
    public void channelReadComplete(ChannelHandlerContext context) {
        super.channelReadComplete(context);
        if (!busy && !headTimed && decoder.inHead()) {
            headTimed = true;
            deadline.set(limits.headTimeout(), this::headTimedOut);
        }
    }

    private void headTimedOut() {
        accept();
        onError(RejectedException.blocked(
                Reason.CALLER_TIMEOUT, 408, "the request's head came too slowly (--head-timeout)"));
    }

    @Override
    public void channelWritabilityChanged(ChannelHandlerContext context) {
        super.channelWritabilityChanged(context);
        if (waitingToWrite && keepAlive && channel.isWritable()) {
            next();
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (event == Signal.DRAIN) {
            draining = true;
            if (!busy && !decoder.inHead()) {
                Channels.flushed(channel).addListener(ChannelFutureListener.CLOSE);
            }
        } else if (Channels.endsInput(event)) {
            noticeEndOfInput();
        }
    }

    private void noticeEndOfInput() {
        if (!decoder.exhausted() || channel.pipeline().context(this) == null) {
            return;
        }
        if (listener != null && receivedEnd) {
            listener.halfClosed();
        } else {
            onError(RejectedException.hungUp());
        }
    }
}
