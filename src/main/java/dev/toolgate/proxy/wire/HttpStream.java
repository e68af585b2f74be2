package dev.toolgate.proxy.wire;

import dev.toolgate.enforce.RejectedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpVersion;

/**
 * One request and its reply, on either side of the gateway and in either version of HTTP. A head carries
 * {@code Content-Length} when that is known; all other framing is the stream's own business.
 */
public interface HttpStream {
    /** The version that marks a head as read from HTTP/2. */
    HttpVersion HTTP_2 = new HttpVersion("HTTP", 2, 0, true);

    /** Sends a head. Interim replies may come before the final one. */
    void send(HttpMessage head, boolean end);

    /** Sends and releases part of the body. A {@link LastHttpContent} ends it. */
    ChannelFuture send(HttpContent content);

    void flush();

    /** The channel whose writability and reading carry this stream's backpressure. */
    Channel channel();

    /** How many bytes the peer may still push into the gateway's memory once reading is off. */
    int window();

    /** Gives the stream up. If it has not run to its end, the peer sees it cut short. No event follows. */
    void close();

    /** As {@link #close}, but what has not been written yet is dropped. */
    void abort();

    /** Gives up HTTP/1.1 after an upgrade. Bytes already read wait in the channel's {@link InboundBuffer}. */
    default Channel detach() {
        throw new IllegalStateException("only HTTP/1.1 can leave HTTP");
    }

    /** What arrives on a stream. Calls come on its event loop. */
    interface Listener {
        void head(HttpMessage head, boolean end);

        /** The listener releases the content. */
        void content(HttpContent content);

        /** No more is waiting to be read, so this is the time to flush. */
        default void readComplete() {}

        default void writabilityChanged() {}

        /** The peer sent its whole message and will send nothing more. It may or may not still be reading. */
        default void halfClosed() {}

        /** Nothing more will arrive. The listener still closes the stream, perhaps after an answer. */
        void onError(RejectedException cause);
    }

    /** Gives each of a caller's requests its listener. */
    interface Acceptor {
        Listener accept(HttpStream stream, boolean connect);
    }
}
