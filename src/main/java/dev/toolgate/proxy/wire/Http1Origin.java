package dev.toolgate.proxy.wire;

import com.google.common.primitives.Ints;
import dev.toolgate.enforce.RejectedException;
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
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.AsciiString;
import java.net.InetAddress;
import java.time.Duration;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** An HTTP/1.1 connection to an origin. It is used again only after a stream that ran cleanly to its end. */
public final class Http1Origin extends Http1Stream implements OriginStream, OriginConnection {
    /**
     * Node and uvicorn close an idle connection after 5 seconds. A POST that crossed such a close could not be
     * sent again, so the gateway lets go first.
     */
    private static final Duration MAX_IDLE = Duration.ofSeconds(4);

    private static final AsciiString KEEP_ALIVE = AsciiString.cached("keep-alive");
    private static final Pattern KEEP_ALIVE_TIMEOUT = Pattern.compile("timeout=(\\d+)");
    private static final Set<HttpMethod> EXPECT_BODY = Set.of(HttpMethod.POST, HttpMethod.PUT, HttpMethod.PATCH);

    private final InetAddress address;
    private final IdleConnections idle;
    private final ReplyDecoder decoder;
    private final boolean secure;

    private Duration maxIdle = MAX_IDLE;
    private boolean pooled;
    private boolean halfClosed;
    private boolean reused;

    public Http1Origin(Channel channel, InetAddress address, Limits limits, IdleConnections idle) {
        super(channel);
        this.address = address;
        this.idle = idle;
        this.secure = channel.pipeline().get(SslHandler.class) != null;
        this.decoder = new ReplyDecoder(limits);
        channel.pipeline().addLast(decoder, writer, this);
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
        reused = pooled;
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
        HttpMethod method = ((HttpRequest) head).method();
        decoder.expectReplyTo(method);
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
        write(head, true, end);
    }

    @Override
    boolean begin(HttpMessage head) throws RejectedException {
        HttpHeaders headers = head.headers();
        if (listener == null || receivedEnd) {
            throw malformed(new IllegalStateException("a reply to no request"));
        }
        boolean chunked = headers.contains(HttpHeaderNames.TRANSFER_ENCODING);
        boolean hasBody = !decoder.hasNoBody(head);
        long length = HttpUtil.getContentLength(head, -1L);
        keepAlive &= HttpUtil.isKeepAlive(head) && (chunked || length >= 0 || !hasBody);
        noteIdleLimit(headers.get(KEEP_ALIVE));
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
        return cause instanceof PrematureChannelClosureException ? lost(null) : OriginFailures.malformed(cause);
    }

    @Override
    RejectedException lost(@Nullable Throwable cause) {
        if (halfClosed) {
            // The caller stopped first. Most servers take that for a hang-up, and close without a reply.
            return RejectedException.hungUp();
        }
        boolean mute = !reused && !decoder.heardReply() && secure;
        return OriginFailures.lost("the origin closed the connection before its reply", cause, mute);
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
    public boolean reused() {
        return reused;
    }

    @Override
    public boolean unanswered() {
        return !halfClosed && !decoder.heardReply();
    }

    @Override
    public void close() {
        listener = null;
        if (!sentEnd || !receivedEnd) {
            leavePool();
            channel.close();
        } else if (keepAlive && channel.isActive() && !decoder.hasMore() && !decoder.wasSloppy()) {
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
}
