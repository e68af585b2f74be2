package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.ReplyFormat;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFutureListener;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.EmptyHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The reply to one HTTP request for a stdio server: a single message, or an event stream. For any thread. */
final class HttpReply {
    static final String SESSION = "mcp-session-id";
    private static final byte[] EVENT = "event: message\ndata: ".getBytes(UTF_8);
    private static final byte[] END_OF_EVENT = "\n\n".getBytes(UTF_8);

    private final Channel channel;
    private final HttpHeaders headers = new DefaultHttpHeaders();
    private @Nullable ChannelFutureListener onClose;
    private boolean streaming;
    private boolean ended;

    HttpReply(Channel channel) {
        this.channel = channel;
    }

    synchronized void header(String name, String value) {
        headers.set(name, value);
    }

    /** Runs the action if the client goes before the reply has ended. */
    synchronized void whenAbandoned(Runnable action) {
        if (!ended) {
            // As a task, so that it never runs under this lock.
            onClose = closed -> channel.eventLoop().execute(action);
            channel.closeFuture().addListener(onClose);
        }
    }

    void accepted() {
        last(202, new byte[0]);
    }

    void error(int status, Frame.@Nullable Id id, int code, String why) {
        last(
                status,
                JsonRpc.error(id == null ? "null" : id.json(), code, "toolgate: " + why)
                        .getBytes(UTF_8));
    }

    synchronized void beginStream() {
        if (!streaming && !ended) {
            streaming = true;
            headers.set("content-type", ReplyFormat.EVENT_STREAM)
                    .set("cache-control", "no-cache")
                    .set("transfer-encoding", "chunked");
            write(new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.OK, headers));
        }
    }

    synchronized void event(byte[] message) {
        beginStream();
        if (!ended) {
            write(new DefaultHttpContent(Unpooled.wrappedBuffer(EVENT, message, END_OF_EVENT)));
        }
    }

    /** Ends the reply with that message. The status counts only if no stream has begun. */
    synchronized void last(int status, byte[] message) {
        if (streaming) {
            event(message);
            endStream();
        } else if (end()) {
            headers.setInt("content-length", message.length);
            if (message.length > 0) {
                headers.set("content-type", "application/json");
            }
            write(new DefaultFullHttpResponse(
                    HttpVersion.HTTP_1_1,
                    HttpResponseStatus.valueOf(status),
                    Unpooled.wrappedBuffer(message),
                    headers,
                    EmptyHttpHeaders.INSTANCE));
        }
    }

    synchronized void endStream() {
        beginStream();
        if (end()) {
            write(LastHttpContent.EMPTY_LAST_CONTENT);
        }
    }

    /** Blocks while the client is behind, which holds the server back as a full pipe would. Not for the event loop. */
    void awaitRoom() {
        while (channel.isActive() && !channel.isWritable()) {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(2));
        }
    }

    private boolean end() {
        if (onClose != null) {
            channel.closeFuture().removeListener(onClose);
        }
        boolean wasOpen = !ended;
        ended = true;
        return wasOpen;
    }

    /** Always as a task: a write from the loop itself would overtake those that other threads have queued. */
    private void write(HttpObject part) {
        channel.eventLoop()
                .execute(() -> channel.writeAndFlush(part).addListener(ChannelFutureListener.CLOSE_ON_FAILURE));
    }
}
