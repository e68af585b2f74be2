package dev.toolgate.proxy.wire;

import static java.util.Objects.requireNonNull;

import dev.toolgate.enforce.RejectedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2SettingsFrame;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.util.ReferenceCountUtil;
import java.net.InetAddress;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** An HTTP/2 connection to an origin, shared by one caller's requests. */
public final class Http2Origin extends Http2Connection implements OriginConnection {
    private static final Duration MAX_IDLE = Duration.ofSeconds(30);

    /** Origins are far away, and a stream moves one window in each round trip. */
    private static final int WINDOW = 512 * 1024;

    /** Until its settings arrive, an origin's limit is unknown. A stream past it would be declined. */
    private static final int STREAMS_BEFORE_SETTINGS = 1;

    private final InetAddress address;
    private final String scheme;
    private final IdleConnections idle;
    private boolean settled;
    private @Nullable Throwable failure;
    private boolean pooled = true;

    public Http2Origin(Channel channel, InetAddress address, String scheme, Limits limits, IdleConnections idle) {
        super(channel, codec(limits), MAX_IDLE);
        this.address = address;
        this.scheme = scheme;
        this.idle = idle;
        start(new ChannelInboundHandlerAdapter()); // push is off, so the origin opens no stream
        idle.put(this);
    }

    private static Http2FrameCodecBuilder codec(Limits limits) {
        return Http2FrameCodecBuilder.forClient()
                .initialSettings(new Http2Settings()
                        .pushEnabled(false)
                        .maxHeaderListSize(limits.headerSize())
                        .initialWindowSize(WINDOW));
    }

    @Override
    public InetAddress address() {
        return address;
    }

    @Override
    public boolean hasRoom() {
        var streams = codec.connection().local();
        return channel.isActive()
                && streams.canOpenStream()
                && streams.lastStreamCreated() < Integer.MAX_VALUE - 2
                && (settled || streams.numActiveStreams() < STREAMS_BEFORE_SETTINGS);
    }

    @Override
    public OriginStream open() {
        // On the connection's own loop, a stream opens at once.
        Channel child = new Http2StreamChannelBootstrap(channel).open().getNow();
        Stream stream = new Stream(requireNonNull(child, "the connection has closed"));
        child.pipeline().addLast(stream);
        return stream;
    }

    /** It stays in the pool while it is in use. */
    @Override
    public void release() {}

    @Override
    public void channelRead(ChannelHandlerContext context, Object message) {
        settled |= message instanceof Http2SettingsFrame;
        if (message instanceof Http2GoAwayFrame) {
            retire();
        }
        super.channelRead(context, message);
    }

    @Override
    void retire() {
        leavePool();
        super.retire();
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        leavePool();
        super.channelInactive(context);
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        failure = failure == null ? cause : failure;
        super.exceptionCaught(context, cause);
    }

    private void leavePool() {
        if (pooled) {
            pooled = false;
            idle.remove(this);
        }
    }

    private final class Stream extends Http2Stream implements OriginStream {
        private final boolean reused = settled;
        private boolean refused;
        private boolean answered;

        Stream(Channel channel) {
            super(channel);
        }

        @Override
        public void listen(Listener listener) {
            this.listener = listener;
        }

        @Override
        public InetAddress address() {
            return address;
        }

        @Override
        HttpMessage read(Http2Headers frame) {
            answered = true;
            return Http2Heads.reply(frame);
        }

        @Override
        Http2Headers frame(HttpMessage head) {
            return Http2Heads.of((HttpRequest) head, scheme);
        }

        @Override
        RejectedException malformed(Throwable cause) {
            answered = true;
            return OriginFailures.malformed(cause);
        }

        @Override
        RejectedException lost(String how) {
            return OriginFailures.lost(
                    "the origin did not finish its reply: " + how, failure, !settled && scheme.equals("https"));
        }

        @Override
        public int window() {
            return WINDOW;
        }

        @Override
        public boolean halfClose() {
            return false;
        }

        @Override
        public boolean mayDecline() {
            return true;
        }

        /** RFC 9113, section 8.7: REFUSED_STREAM, or a GOAWAY that names an earlier stream as the last. */
        @Override
        public boolean declined() {
            var connection = codec.connection();
            int id = ((Http2StreamChannel) channel).stream().id();
            return refused
                    || (connection.goAwayReceived() && id > connection.local().lastStreamKnownByPeer());
        }

        @Override
        public boolean reused() {
            return reused;
        }

        @Override
        public boolean unanswered() {
            return !answered;
        }

        @Override
        public void close() {
            if (sentEnd && receivedEnd) {
                listener = null;
                channel.config().setAutoRead(true);
            } else {
                abort();
            }
        }

        @Override
        public void abort() {
            reset(Http2Error.CANCEL);
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            // NO_ERROR only stops an upload. The reply before it may still be queued, and the close follows that.
            if (event instanceof Http2ResetFrame reset && reset.errorCode() != Http2Error.NO_ERROR.code()) {
                answered = true;
                refused = reset.errorCode() == Http2Error.REFUSED_STREAM.code();
                onError(lost("it reset the stream with error " + reset.errorCode()));
            }
            ReferenceCountUtil.release(event);
        }
    }
}
