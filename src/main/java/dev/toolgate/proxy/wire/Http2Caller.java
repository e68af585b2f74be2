package dev.toolgate.proxy.wire;

import dev.toolgate.enforce.RejectedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.group.ChannelGroup;
import io.netty.channel.group.DefaultChannelGroup;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http2.Http2CodecUtil;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.util.ReferenceCountUtil;

/** A caller's HTTP/2 connection. Each of its streams is a request of its own. */
public final class Http2Caller extends Http2Connection {
    private static final int MAX_STREAMS = 1024;

    /** Netty's default of 200 in 30 seconds would cut off a busy gRPC client that cancels calls. */
    private static final int MAX_RESETS = 2000;

    private static final int RESET_WINDOW_SECONDS = 10;

    private Http2Caller(Channel channel, Limits limits) {
        super(channel, codec(limits), limits.idleTimeout());
    }

    public static void serve(Channel channel, Limits limits, HttpStream.Acceptor acceptor) {
        // Netty leaves a paused stream open until all that it holds is read, even when its connection has gone.
        ChannelGroup streams = new DefaultChannelGroup(channel.eventLoop());
        channel.closeFuture().addListener(closed -> streams.close());
        new Http2Caller(channel, limits).start(new ChannelInitializer<>() {
            @Override
            protected void initChannel(Channel child) {
                streams.add(child);
                Stream stream = new Stream(child);
                stream.listener = acceptor.accept(stream, false);
                child.pipeline().addLast(stream);
            }
        });
    }

    private static Http2FrameCodecBuilder codec(Limits limits) {
        return Http2FrameCodecBuilder.forServer()
                .initialSettings(new Http2Settings()
                        .maxHeaderListSize(limits.headerSize())
                        .maxConcurrentStreams(MAX_STREAMS))
                .decoderEnforceMaxRstFramesPerWindow(MAX_RESETS, RESET_WINDOW_SECONDS)
                .encoderEnforceMaxRstFramesPerWindow(MAX_RESETS, RESET_WINDOW_SECONDS);
    }

    private static final class Stream extends Http2Stream {
        Stream(Channel channel) {
            super(channel);
        }

        @Override
        HttpMessage read(Http2Headers frame) {
            return Http2Heads.request(frame);
        }

        @Override
        Http2Headers frame(HttpMessage head) {
            return Http2Heads.of((HttpResponse) head);
        }

        @Override
        RejectedException malformed(Throwable cause) {
            return RejectedException.badRequest("malformed HTTP/2: " + RejectedException.complaint(cause));
        }

        @Override
        RejectedException lost(String how) {
            return RejectedException.hungUp();
        }

        @Override
        public int window() {
            return Http2CodecUtil.DEFAULT_WINDOW_SIZE;
        }

        @Override
        public void close() {
            listener = null;
            channel.config().setAutoRead(true);
            if (!sentEnd) {
                lastWrite.addListener(written -> channel.eventLoop().execute(this::abort));
            } else if (!receivedEnd) {
                // Some clients lose the answer if the reset that stops their upload comes right behind it.
                Deadline deadline = new Deadline(channel.eventLoop());
                lastWrite.addListener(written -> deadline.set(Channels.LINGER, () -> reset(Http2Error.NO_ERROR)));
                channel.closeFuture().addListener(closed -> deadline.cancel());
            }
        }

        @Override
        public void abort() {
            reset(Http2Error.INTERNAL_ERROR);
        }

        @Override
        public void userEventTriggered(ChannelHandlerContext context, Object event) {
            if (event instanceof Http2ResetFrame) {
                onError(RejectedException.hungUp());
                channel.close();
            }
            ReferenceCountUtil.release(event);
        }
    }
}
