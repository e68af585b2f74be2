package dev.toolgate.proxy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.ServerEvent;
import dev.toolgate.proxy.wire.HttpStream;
import dev.toolgate.proxy.wire.Statuses;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.ByteArrayOutputStream;

/**
 * A reply that began as an event stream, to carry progress before its call was sent. The real reply goes on inside it:
 * events as they are, a JSON message as one event, and anything else as a JSON-RPC error.
 */
final class ProgressStream implements HttpStream {
    private static final int MAX_QUOTED = 512;

    private enum Form {
        EVENTS,
        JSON,
        ERROR
    }

    private final HttpStream stream;
    private final String callId;
    private final ByteArrayOutputStream quoted = new ByteArrayOutputStream();
    private Form form = Form.ERROR;
    private int status;
    private boolean encoded;

    private ProgressStream(HttpStream stream, String callId) {
        this.stream = stream;
        this.callId = callId;
    }

    static ProgressStream begin(HttpStream stream, String callId) {
        HttpResponse head = new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK);
        head.headers()
                .set(HttpHeaderNames.CONTENT_TYPE, ReplyFormat.EVENT_STREAM)
                .set(HttpHeaderNames.CACHE_CONTROL, HttpHeaderValues.NO_STORE);
        stream.send(head, false);
        return new ProgressStream(stream, callId);
    }

    /** A caller that is not reading misses it. */
    void report(String notification) {
        if (stream.channel().isWritable()) {
            stream.send(new DefaultHttpContent(event(notification)));
            stream.flush();
        }
    }

    @Override
    public void send(HttpMessage message, boolean end) {
        HttpResponse head = (HttpResponse) message;
        if (Statuses.isInterim(head.status())) {
            return;
        }
        status = head.status().code();
        encoded = !Ascii.equalsIgnoreCase(head.headers().get(HttpHeaderNames.CONTENT_ENCODING, "identity"), "identity");
        String type = Ascii.toLowerCase(head.headers().get(HttpHeaderNames.CONTENT_TYPE, ""));
        if (end) {
            send(LastHttpContent.EMPTY_LAST_CONTENT);
        } else if (status == 200 && !encoded && type.contains("application/json")) {
            form = Form.JSON;
            stream.send(new DefaultHttpContent(Unpooled.copiedBuffer("event: message\ndata: ", UTF_8)));
        } else if (status == 200 && !encoded && type.contains(ReplyFormat.EVENT_STREAM)) {
            form = Form.EVENTS;
        }
    }

    @Override
    public ChannelFuture send(HttpContent content) {
        if (form == Form.EVENTS) {
            return stream.send(content);
        }
        boolean last = content instanceof LastHttpContent;
        byte[] bytes = ByteBufUtil.getBytes(content.content());
        content.release();
        if (form == Form.JSON) {
            // To JSON a tab is what a line break is: white space between tokens, and an error inside a string.
            for (int i = 0; i < bytes.length; i++) {
                bytes[i] = bytes[i] == '\n' || bytes[i] == '\r' ? (byte) '\t' : bytes[i];
            }
            return stream.send(
                    last
                            ? new DefaultLastHttpContent(Unpooled.wrappedBuffer(bytes, "\n\n".getBytes(UTF_8)))
                            : new DefaultHttpContent(Unpooled.wrappedBuffer(bytes)));
        }
        quoted.write(bytes, 0, encoded ? 0 : Math.min(bytes.length, MAX_QUOTED - quoted.size()));
        if (!last) {
            return stream.channel().newSucceededFuture();
        }
        String why = "toolgate: the call was answered with HTTP " + status + " " + quoted.toString(UTF_8);
        return stream.send(new DefaultLastHttpContent(event(JsonRpc.error(callId, why.strip()))));
    }

    private static ByteBuf event(String message) {
        return Unpooled.wrappedBuffer(ServerEvent.carrying(message.getBytes(UTF_8)));
    }

    @Override
    public void flush() {
        stream.flush();
    }

    @Override
    public Channel channel() {
        return stream.channel();
    }

    @Override
    public int window() {
        return stream.window();
    }

    @Override
    public void close() {
        stream.close();
    }

    @Override
    public void abort() {
        stream.abort();
    }
}
