package dev.toolgate.stdio;

import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.primitives.Ints;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.net.Authority;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.sandbox.run.Role;
import dev.toolgate.sandbox.run.Sandbox;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.EventLoopGroup;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.epoll.EpollDomainSocketChannel;
import io.netty.channel.epoll.EpollIoHandler;
import io.netty.channel.epoll.EpollServerDomainSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.handler.codec.PrematureChannelClosureException;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpDecoderConfig;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpServerCodec;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/** The stdio servers of {@code run --mcp-config}, as origins of the gateway, and the agent's sandbox as their client. */
public final class StdioServers implements Role, Closeable {
    private final McpConfig config;
    private final Path folder;
    private final Closer parts = Closer.create();

    public StdioServers(McpConfig config) throws IOException {
        this.config = config;
        folder = Files.createTempDirectory("toolgate-mcp-").toRealPath();
        parts.register(() -> MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE));
        Files.writeString(Files.createDirectory(runFolder()).resolve("mcp.json"), config.forAgent());
    }

    /** The folder that must be hidden from the agent: it holds the files that start the servers' sandboxes. */
    public Path privateFolder() {
        return folder;
    }

    @Override
    public Path runFolder() {
        return folder.resolve("run");
    }

    /**
     * Starts the servers, and has the gateway carry the agent's requests to them.
     *
     * @param plan that of the agent's sandbox, which must have been built
     */
    public void serve(Sandbox.Plan plan, Gateway gateway, BodyLimits limits) throws IOException {
        ServerSandboxes sandboxes = parts.register(new ServerSandboxes(plan, gateway, folder));
        EventLoopGroup group =
                new MultiThreadIoEventLoopGroup(1, Daemons.named("toolgate-stdio"), EpollIoHandler.newFactory());
        parts.register(() -> group.shutdownGracefully(0, 1, TimeUnit.SECONDS).awaitUninterruptibly());
        Map<Authority, DomainSocketAddress> sockets = new HashMap<>();
        for (ServerCommand server : config.servers()) {
            StdioEndpoint endpoint = new StdioEndpoint(server, sandboxes, limits);
            parts.register(endpoint::stop);
            endpoint.start();
            sockets.put(server.name().authority(), listen(endpoint, group, limits));
        }
        gateway.serve((caller, authority) -> caller.equals(address()) ? sockets.get(authority) : null);
    }

    /** An abstract socket belongs to this network namespace, so no sandbox can connect. Other processes are turned away. */
    private static DomainSocketAddress listen(StdioEndpoint endpoint, EventLoopGroup group, BodyLimits limits) {
        DomainSocketAddress address = new DomainSocketAddress("\0toolgate-" + UUID.randomUUID());
        new ServerBootstrap()
                .group(group)
                .channel(EpollServerDomainSocketChannel.class)
                .childHandler(new ChannelInitializer<EpollDomainSocketChannel>() {
                    @Override
                    protected void initChannel(EpollDomainSocketChannel channel) throws IOException {
                        if (channel.peerCredentials().pid()
                                != ProcessHandle.current().pid()) {
                            channel.close();
                            return;
                        }
                        // The gateway has applied its limits to the head.
                        HttpDecoderConfig unlimited = new HttpDecoderConfig()
                                .setMaxHeaderSize(Integer.MAX_VALUE)
                                .setMaxInitialLineLength(Integer.MAX_VALUE);
                        channel.pipeline()
                                .addLast(
                                        new HttpServerCodec(unlimited),
                                        new HttpObjectAggregator(Ints.saturatedCast(limits.maxBytes())),
                                        new Requests(endpoint));
                    }
                })
                .bind(address)
                .syncUninterruptibly();
        return address;
    }

    @Override
    public void close() throws IOException {
        parts.close();
    }

    private static final class Requests extends SimpleChannelInboundHandler<FullHttpRequest> {
        private final StdioEndpoint endpoint;

        Requests(StdioEndpoint endpoint) {
            this.endpoint = endpoint;
        }

        @Override
        protected void channelRead0(ChannelHandlerContext context, FullHttpRequest request) {
            if (request.decoderResult().isSuccess()) {
                endpoint.serve(request, new HttpReply(context.channel()));
            } else {
                context.close();
            }
        }

        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (!(cause instanceof IOException || cause instanceof PrematureChannelClosureException)) {
                LoggerFactory.getLogger(StdioServers.class).error("a request for a stdio server failed", cause);
            }
            context.close();
        }
    }
}
