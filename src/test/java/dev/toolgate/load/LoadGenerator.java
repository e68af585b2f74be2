package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.OpenSslSessionContext;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslHandler;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.net.ssl.SSLException;

/** Keeps 32 calls going against one contender, as fast as it answers or at a fixed rate. Every reply is checked. */
final class LoadGenerator implements AutoCloseable {
    private static final int WIDTH = 32;
    private static final int STREAMS_PER_CONNECTION = 8;

    private final EventLoop loop;
    private final String name;
    private final Client client;
    private final ByteBuf body;
    private final Workload workload;
    private final List<Channel> connections = new ArrayList<>();

    LoadGenerator(EventLoop loop, Contender contender, Workload workload, int originPort) throws SSLException {
        this.loop = loop;
        this.workload = workload;
        name = contender.name();
        body = Unpooled.unreleasableBuffer(Unpooled.directBuffer().writeBytes(workload.body()));
        boolean http2 = workload == Workload.HTTP2;
        // Each contender shows another certificate, and verifying them would only slow the load down.
        SslContext tls = SslContextBuilder.forClient()
                .trustManager(InsecureTrustManagerFactory.INSTANCE)
                .endpointIdentificationAlgorithm(null)
                .applicationProtocolConfig(Pipelines.alpn(http2))
                .build();
        ((OpenSslSessionContext) tls.sessionContext()).setSessionCacheEnabled(false);
        int proxyPort = workload == Workload.RELAYED ? contender.relayPort() : contender.port();
        client = new Client(loop, proxyPort, contender.forward(), workload.host(), originPort, tls, http2);
        int count = workload == Workload.HANDSHAKE ? 0 : http2 ? WIDTH / STREAMS_PER_CONNECTION : WIDTH;
        for (int i = 0; i < count; i++) {
            connections.add(connect().join());
        }
    }

    /**
     * The latency of each call, in nanoseconds. At a fixed rate it counts from when the call was due, so that a stall
     * shows in every call that it held up.
     *
     * @param rate 0 for as fast as possible
     */
    long[] run(Duration length, double rate) {
        LongStream.Builder latencies = LongStream.builder();
        long start = System.nanoTime();
        long gap = rate == 0 ? 0 : (long) (1e9 / rate);
        CompletableFuture.allOf(IntStream.range(0, WIDTH)
                        .mapToObj(index -> {
                            Caller caller = new Caller(index, gap * WIDTH, start + length.toNanos(), latencies);
                            loop.execute(() -> caller.callAt(start + gap * index));
                            return caller.done;
                        })
                        .toArray(CompletableFuture<?>[]::new))
                .orTimeout(length.toSeconds() + 60, TimeUnit.SECONDS)
                .join();
        return latencies.build().toArray();
    }

    private CompletableFuture<Channel> connect() {
        return client.connect(null, replyHandlers())
                .thenCompose(channel -> Client.completion(
                                channel.pipeline().get(SslHandler.class).handshakeFuture())
                        .thenApply(done -> channel));
    }

    private ChannelHandler[] replyHandlers() {
        return new ChannelHandler[] {new HttpObjectAggregator(4096), new ReplyChecker()};
    }

    private CompletableFuture<Void> call(int index) {
        if (workload == Workload.HANDSHAKE) {
            return connect().thenCompose(channel -> send(channel).whenComplete((ok, failure) -> channel.close()));
        }
        Channel connection = connections.get(index % connections.size());
        return send(
                client.http2() ? Client.openStream(connection, replyHandlers()).getNow() : connection);
    }

    private CompletableFuture<Void> send(Channel channel) {
        FullHttpRequest request =
                new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, HttpMethod.POST, "/mcp", body.duplicate());
        request.headers()
                .set("host", client.host() + ":" + client.port())
                .set("content-type", "application/json")
                .set("accept", "application/json, text/event-stream")
                .set("mcp-protocol-version", "2025-11-25")
                .setInt("content-length", body.readableBytes());
        CompletableFuture<Void> checked = new CompletableFuture<>();
        channel.pipeline().get(ReplyChecker.class).checked = checked;
        channel.writeAndFlush(request);
        return checked;
    }

    private final class ReplyChecker extends SimpleChannelInboundHandler<FullHttpResponse> {
        CompletableFuture<Void> checked = new CompletableFuture<>();

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpResponse reply) {
            String got = reply.status().code() + " " + reply.content().toString(UTF_8);
            if (got.equals(workload == Workload.DENIED ? "403 tool not allowed" : "200 " + Workload.REPLY)) {
                checked.complete(null);
            } else {
                checked.completeExceptionally(new IOException(name + " answered " + got));
            }
        }

        @Override
        public void channelInactive(ChannelHandlerContext context) {
            if (!checked.isDone()) {
                checked.completeExceptionally(new IOException(name + " closed the connection"));
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            checked.completeExceptionally(cause);
        }
    }

    private final class Caller {
        private final int index;
        private final long period;
        private final long end;
        private final LongStream.Builder latencies;
        private final CompletableFuture<Void> done = new CompletableFuture<>();

        Caller(int index, long period, long end, LongStream.Builder latencies) {
            this.index = index;
            this.period = period;
            this.end = end;
            this.latencies = latencies;
        }

        void callAt(long due) {
            long now = System.nanoTime();
            if (due - end >= 0 || now - end >= 0) {
                done.complete(null);
            } else if (due - now > 0) {
                loop.schedule(() -> callAt(due), due - now, TimeUnit.NANOSECONDS);
            } else {
                call(index).whenComplete((ok, failure) -> {
                    long replied = System.nanoTime();
                    if (failure == null) {
                        latencies.add(replied - due);
                        callAt(period == 0 ? replied : due + period);
                    } else {
                        done.completeExceptionally(failure);
                    }
                });
            }
        }
    }

    @Override
    public void close() {
        connections.forEach(connection -> connection.close().awaitUninterruptibly());
    }
}
