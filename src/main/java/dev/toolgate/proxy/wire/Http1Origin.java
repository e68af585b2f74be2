package dev.toolgate.proxy.wire;

import com.google.common.primitives.Ints;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.decision.Reason;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.socket.DuplexChannel;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpUtil;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP/1.1 connection to an origin. It is used again only after a stream that ran cleanly to its end. */
public final class Http1Origin extends Http1Stream implements OriginStream, OriginConnection {
    /**
     * Node and uvicorn close an idle connection after 5 seconds. A request that crossed such a close could not be
     * sent again, so the gateway lets go first.
     */
    private static final Duration MAX_IDLE = Duration.ofSeconds(4);

    private static final Pattern KEEP_ALIVE_TIMEOUT = Pattern.compile("timeout=(\\d+)");
    private static final Set<HttpMethod> EXPECT_BODY = Set.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH);

    private final InetAddress address;
    private final IdleConnections idle;
    private final ReplyDecoder decoder;
    private HttpMethod method = HttpMethod.GET;
    private Duration maxIdle = MAX_IDLE;
    private boolean pooled;
    private boolean halfClosed;

    public Http1Origin(Channel channel, InetAddress address, Limits limits, IdleConnections idle) {
        super(channel);
        this.address = address;
        this.idle = idle;
        this.decoder = new ReplyDecoder(limits);
        channel.pipeline().addLast(decoder, new HeadEncoders.ForRequests(), this);
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public boolean hasRoom() {
        return pooled && channel.isActive() && !decoder.hasMore();
    }

    @Override
    public OriginStream open() {
        leavePool();
        deadline.clear();
        sentEnd = receivedEnd = false;
        keepAlive = true;
        return this;
    }

    @Override
    public void listen(Listener listener) {
        this.listener = listener;
    }

    @Override
    public void send(HttpMessage head, boolean end) {
        method = ((HttpRequest) head).method();
        HttpHeaders headers = head.headers();
        boolean expectsBody = EXPECT_BODY.contains(method);
        if (!headers.contains(HttpHeaderNames.CONTENT_LENGTH)) {
            if (!end) {
                headers.set(HttpHeaderNames.TRANSFER_ENCODING, HttpHeaderValues.CHUNKED);
            } else if (expectsBody) {
                headers.set(HttpHeaderNames.CONTENT_LENGTH, HttpHeaderValues.ZERO);
            }
        }
        if (!end && !expectsBody) {
            // Some servers leave such a body unread, and would then run it as a request that nobody judged.
            headers.add(HttpHeaderNames.CONNECTION, HttpHeaderValues.CLOSE);
            keepAlive = false;
        }
        write(head, end);
    }

    @Override
    boolean begin(HttpMessage head) throws RejectedException {
        HttpHeaders headers = head.headers();
        if (listener == null || receivedEnd) {
            throw malformed(new IllegalStateException("a reply to no request"));
        }
        boolean chunked = headers.contains(HttpHeaderNames.TRANSFER_ENCODING);
        boolean hasBody = Statuses.hasBody(method, ((HttpResponse) head).status());
        if (chunked && hasBody && !RequestDecoder.isOnlyChunked(headers)) {
            throw malformed(new IllegalStateException("a transfer coding other than chunked"));
        }
        long length = HttpUtil.getContentLength(head, -1L);
        keepAlive &= HttpUtil.isKeepAlive(head) && (chunked || length >= 0 || !hasBody);
        noteIdleLimit(headers.get("keep-alive"));
        return hasBody && length != 0;
    }

    private void noteIdleLimit(@Nullable String header) {
        Matcher timeout = header == null ? null : KEEP_ALIVE_TIMEOUT.matcher(header);
        Integer seconds = timeout != null && timeout.find() ? Ints.tryParse(timeout.group(1)) : null;
        if (seconds != null && seconds <= MAX_IDLE.toSeconds()) {
            maxIdle = Duration.ofSeconds(seconds).dividedBy(2);
        }
    }

    @Override
    RejectedException malformed(Throwable cause) {
        return cause instanceof PrematureChannelClosureException
                ? lost(null)
                : RejectedException.failed(
                        Reason.ORIGIN_FAILED,
                        502,
                        "the origin's reply is malformed: " + RejectedException.complaint(cause));
    }

    @Override
    RejectedException lost(@Nullable Throwable cause) {
        if (halfClosed) {
            // The caller stopped first. Most servers take that for a hang-up, and close without a reply.
            return RejectedException.hungUp();
        }
        String how = cause == null ? "" : ": " + RejectedException.rootMessage(cause);
        return RejectedException.failed(
                Reason.ORIGIN_FAILED, 502, "the origin closed the connection before its reply" + how);
    }

    @Override
    public boolean halfClose() {
        halfClosed = true;
        keepAlive = false;
        Channels.flushed(channel).addListener(written -> ((DuplexChannel) channel).shutdownOutput());
        return true;
    }

    @Override
    public boolean mayDecline() {
        return false;
    }

    @Override
    public boolean declined() {
        return false;
    }

    @Override
    public void close() {
        listener = null;
        if (!sentEnd || !receivedEnd) {
            leavePool();
            channel.close();
        } else if (keepAlive && channel.isActive() && !decoder.hasMore()) {
            channel.config().setAutoRead(true);
            release();
        } else {
            // An origin may finish its reply before it has been sent the whole request.
            leavePool();
            deadline.set(Channels.LINGER, channel::close);
            Channels.flushed(channel).addListener(ChannelFutureListener.CLOSE);
        }
    }

    @Override
    public void release() {
        if (!pooled) {
            deadline.set(maxIdle, this::retire);
            pooled = true;
            idle.put(this);
        }
    }

    private void retire() {
        leavePool();
        channel.close();
    }

    private void leavePool() {
        if (pooled) {
            pooled = false;
            idle.remove(this);
        }
    }

    @Override
    public void userEventTriggered(ChannelHandlerContext context, Object event) {
        if (Channels.endsInput(event)) {
            retire();
        }
    }

    private final class ReplyDecoder extends HttpResponseDecoder {
        ReplyDecoder(Limits limits) {
            // Clients accept a bare line feed from a server, so the gateway does too.
            super(RequestDecoder.config(limits).setStrictLineParsing(false));
        }

        boolean hasMore() {
            return actualReadableBytes() > 0;
        }

        @Override
        protected boolean isContentAlwaysEmpty(HttpMessage head) {
            return !Statuses.hasBody(method, ((HttpResponse) head).status());
        }
    }
}
