package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.concurrent.TimeUnit;

/**
 * What the origin does with a request. {@code /events} is a silent stream, {@code /bytes/N} a {@link Payload}, and
 * {@code /deaf} never reads. A path with no fixed reply answers with the digest of the body, which {@code /slow} reads slowly.
 */
final class OriginHandler extends SimpleChannelInboundHandler<HttpObject> {
    private static final String BYTES = "/bytes/";

    private final OriginServer server;
    private String path;
    private Payload.Digest received;
    private Payload sending;

    OriginHandler(OriginServer server) {
        this.server = server;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
        if (part.decoderResult().isFailure()) {
            context.close();
            return;
        }
        ChannelConfig config = context.channel().config();
        if (part instanceof HttpRequest head) {
            path = head.uri();
            received = new Payload.Digest();
            server.arrivals.addAll(head.headers().getAll("x-call"));
            config.setAutoRead(!path.equals("/deaf"));
        }
        if (part instanceof HttpContent content && received.add(content.content()) && path.equals("/slow")) {
            config.setAutoRead(false);
            context.executor().schedule(() -> config.setAutoRead(true), received.pauseMillis(), TimeUnit.MILLISECONDS);
        }
        if (part instanceof LastHttpContent && !path.equals("/deaf")) {
            reply(context);
        }
    }

    private void reply(ChannelHandlerContext context) {
        HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
        HttpUtil.setTransferEncodingChunked(head, true);
        OriginServer.FixedReply fixed = server.replies.get(path);
        if (fixed != null) {
            head.headers().set("content-type", fixed.type()).set("content-encoding", fixed.coding());
            context.write(head);
            context.writeAndFlush(new DefaultLastHttpContent(Unpooled.wrappedBuffer(fixed.body())));
        } else if (path.equals("/events")) {
            head.headers().set("content-type", "text/event-stream");
            server.eventStreams.add(context.channel());
            context.writeAndFlush(head);
        } else if (path.startsWith(BYTES)) {
            context.write(head);
            sending = new Payload(Long.parseLong(path.substring(BYTES.length())));
            sendPayload(context);
        } else {
            context.write(head);
            context.writeAndFlush(new DefaultLastHttpContent(Unpooled.copiedBuffer(received.toString(), UTF_8)));
        }
    }

    private void sendPayload(ChannelHandlerContext context) {
        if (sending.hasNext()) {
            context.writeAndFlush(new DefaultHttpContent(sending.next())).addListener(written -> {
                if (written.isSuccess()) {
                    context.executor().execute(() -> sendPayload(context));
                }
            });
        } else {
            context.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
        }
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        context.close();
    }
}
