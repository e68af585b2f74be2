package dev.toolgate.admin;

import dev.toolgate.admin.console.Console;
import dev.toolgate.net.Authority;
import dev.toolgate.os.SharedPort;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.util.Optional;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Serves the probes, metrics and console from threads of its own, so that they answer however busy the proxy is. */
public final class AdminServer implements Closeable {
    private static final long CONNECTION_SECONDS = 30;

    private final EventLoopGroup loop;
    private final ExecutorService consoleThread;
    private final Channel listener;
    private final InetSocketAddress address;

    private AdminServer(EventLoopGroup loop, ExecutorService consoleThread, Channel listener) {
        this.loop = loop;
        this.consoleThread = consoleThread;
        this.listener = listener;
        this.address = (InetSocketAddress) listener.localAddress();
    }

    /** With {@code sharesPort}, it binds beside a draining gateway. */
    public static AdminServer start(
            InetSocketAddress address,
            boolean sharesPort,
            Supplier<Optional<String>> whyNotReady,
            Metrics metrics,
            AdminAccess access,
            Console console)
            throws IOException {
        EventLoopGroup loop = new MultiThreadIoEventLoopGroup(
                1, new DefaultThreadFactory("toolgate-admin"), NioIoHandler.newFactory());
        ExecutorService consoleThread =
                Executors.newSingleThreadExecutor(new DefaultThreadFactory("toolgate-console", true));
        ChannelFuture bound = new ServerBootstrap()
                .group(loop)
                .channelFactory(SharedPort.listeners(NioServerSocketChannel::new, sharesPort))
                .childHandler(new ChannelInitializer<>() {
                    @Override
                    protected void initChannel(Channel channel) {
                        channel.pipeline()
                                .addLast(
                                        new HttpServerCodec(),
                                        new AdminHandler(whyNotReady, metrics, access, console, consoleThread));
                        Future<?> deadline = loop.schedule(() -> channel.close(), CONNECTION_SECONDS, TimeUnit.SECONDS);
                        channel.closeFuture().addListener(closed -> deadline.cancel(false));
                    }
                })
                .bind(address)
                .awaitUninterruptibly();
        if (!bound.isSuccess()) {
            stop(loop);
            throw new IOException(
                    "cannot listen on " + Authority.of(address) + ": "
                            + bound.cause().getMessage(),
                    bound.cause());
        }
        return new AdminServer(loop, consoleThread, bound.channel());
    }

    /** Where it listens, with the port that the system chose if it was asked for port 0. */
    public InetSocketAddress address() {
        return address;
    }

    /** Lets the next gateway bind beside it. */
    public void sharePort() {
        SharedPort.allow(listener);
    }

    public void stopListening() {
        listener.close();
    }

    @Override
    public void close() {
        stop(loop);
        consoleThread.shutdownNow();
    }

    private static void stop(EventLoopGroup loop) {
        loop.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly();
    }
}
