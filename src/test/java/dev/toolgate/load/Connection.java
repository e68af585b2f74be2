package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.util.concurrent.Uninterruptibles;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelOption;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketTimeoutException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** A caller's connection through the gateway. Its methods block, but an idle one takes no thread. */
final class Connection implements Closeable {
    static final int TIMEOUT_SECONDS = 30;

    final TrafficMode mode;
    private final Channel channel;
    private final Exchange onlyExchange;

    Connection(Client client, InetAddress source, TrafficMode mode) throws IOException {
        this.mode = mode;
        onlyExchange = new Exchange(mode.host());
        channel = finish(client.connect(new InetSocketAddress(source, 0), onlyExchange));
    }

    /** A new stream in HTTP/2; in HTTP/1.1, the connection itself. */
    Exchange exchange() throws IOException {
        if (!mode.http2) {
            return onlyExchange;
        }
        Exchange exchange = new Exchange(mode.host());
        finish(Client.openStream(channel, exchange));
        return exchange;
    }

    void awaitHandshake() throws IOException {
        finish(channel.pipeline().get(SslHandler.class).handshakeFuture());
    }

    /** Sends bytes that need not be HTTP. */
    void sendRaw(String bytes) throws IOException {
        finish(channel.writeAndFlush(Unpooled.copiedBuffer(bytes, ISO_8859_1)));
    }

    /** Hangs up as a killed process does, with no TLS close_notify or HTTP/2 GOAWAY. */
    void drop(boolean reset) {
        channel.eventLoop().execute(() -> {
            if (channel.isActive()) {
                channel.config().setOption(ChannelOption.SO_LINGER, reset ? 0 : -1);
                channel.pipeline().firstContext().close();
            }
        });
    }

    @Override
    public void close() {
        drop(true);
    }

    static void finish(Future<?> step) throws IOException {
        finish(Client.completion(step));
    }

    private static <T> T finish(CompletableFuture<T> step) throws IOException {
        try {
            return Uninterruptibles.getUninterruptibly(step, TIMEOUT_SECONDS, TimeUnit.SECONDS);
        } catch (TimeoutException e) {
            throw new SocketTimeoutException("no progress for " + TIMEOUT_SECONDS + " seconds");
        } catch (ExecutionException e) {
            throw new IOException(e.getCause());
        }
    }
}
