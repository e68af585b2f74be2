package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.EOFException;
import java.io.IOException;
import java.net.SocketTimeoutException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;

/** A caller's request and its reply. Only a few parts are read ahead of the one asked for. */
final class Exchange extends SimpleChannelInboundHandler<HttpObject> {
    private static final int READ_AHEAD = 4;

    record Reply(int status, String text) {}

    private final String host;
    private final BlockingQueue<Object> arrived = new LinkedBlockingQueue<>();
    private volatile Channel channel;

    Exchange(String host) {
        this.host = host;
    }

    /** Sends a head. A {@code length} of -1 leaves it unsaid; headers are alternating names and values. */
    Exchange begin(String path, long length, String... headers) {
        HttpRequest head =
                new DefaultHttpRequest(HttpVersion.HTTP_1_1, length == 0 ? HttpMethod.GET : HttpMethod.POST, path);
        head.headers().set("host", host).set("mcp-protocol-version", "2025-11-25");
        if (length < 0) {
            HttpUtil.setTransferEncodingChunked(head, true);
        } else {
            HttpUtil.setContentLength(head, length);
        }
        for (int i = 0; i < headers.length; i += 2) {
            head.headers().add(headers[i], headers[i + 1]);
        }
        channel.writeAndFlush(head);
        return this;
    }

    ChannelFuture send(ByteBuf bytes) {
        return channel.writeAndFlush(new DefaultHttpContent(bytes));
    }

    /** Queues the bytes in pieces, as one large write would be copied whole. */
    ChannelFuture send(byte[] bytes, int length) {
        ChannelFuture last = channel.newSucceededFuture();
        for (int at = 0; at < length; at += Payload.MIB) {
            last = send(Unpooled.wrappedBuffer(bytes, at, Math.min(Payload.MIB, length - at)));
        }
        return last;
    }

    Exchange end() {
        channel.writeAndFlush(LastHttpContent.EMPTY_LAST_CONTENT);
        return this;
    }

    Exchange get(String path, String... headers) {
        return begin(path, 0, headers).end();
    }

    Exchange post(String path, byte[] body, String... headers) {
        begin(path, body.length, headers).send(body, body.length);
        return end();
    }

    /** Resets the stream in HTTP/2, and closes the connection in HTTP/1.1. */
    void cancel() {
        channel.close();
    }

    int status() throws IOException {
        return ((HttpResponse) take()).status().code();
    }

    /** The next part of the body, or null at its end. */
    byte[] read() throws IOException {
        return take() instanceof byte[] bytes ? bytes : null;
    }

    Reply reply() throws IOException {
        int status = status();
        StringBuilder text = new StringBuilder();
        for (byte[] part = read(); part != null; part = read()) {
            text.append(new String(part, ISO_8859_1));
        }
        return new Reply(status, text.toString().strip());
    }

    String digest(boolean slowly) throws IOException {
        Payload.Digest digest = new Payload.Digest();
        for (byte[] part = read(); part != null; part = read()) {
            if (digest.add(Unpooled.wrappedBuffer(part)) && slowly) {
                Figures.sleep(digest.pauseMillis());
            }
        }
        return digest.toString();
    }

    private Object take() throws IOException {
        if (arrived.isEmpty()) {
            channel.eventLoop().execute(() -> channel.config().setAutoRead(true));
        }
        Object part;
        try {
            part = arrived.poll(Connection.TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            throw new IllegalStateException(e);
        }
        if (part == null) {
            throw new SocketTimeoutException("nothing came for " + Connection.TIMEOUT_SECONDS + " seconds");
        }
        if (part instanceof Throwable failure) {
            arrived.add(failure);
            throw new IOException(failure);
        }
        return part;
    }

    @Override
    public void handlerAdded(ChannelHandlerContext context) {
        channel = context.channel();
        if (!channel.isOpen()) {
            channelInactive(context);
        }
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, HttpObject part) {
        if (part.decoderResult().isFailure()) {
            arrived.add(part.decoderResult().cause());
        }
        if (part instanceof HttpResponse head) {
            arrived.add(new DefaultHttpResponse(head.protocolVersion(), head.status()));
        }
        if (part instanceof HttpContent content && content.content().isReadable()) {
            arrived.add(ByteBufUtil.getBytes(content.content()));
        }
        if (part instanceof LastHttpContent) {
            arrived.add(LastHttpContent.EMPTY_LAST_CONTENT);
        }
        if (arrived.size() > READ_AHEAD) {
            channel.config().setAutoRead(false);
        }
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
        arrived.add(new EOFException("closed"));
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
        arrived.add(cause);
        context.close();
    }
}
