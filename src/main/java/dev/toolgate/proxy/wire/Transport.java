package dev.toolgate.proxy.wire;

import io.netty.channel.Channel;
import io.netty.channel.ChannelConfig;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ChannelOption;
import io.netty.channel.IoHandlerFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollChannelOption;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.DatagramChannel;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioDatagramChannel;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import jdk.net.ExtendedSocketOptions;

/** The sockets in use: epoll on Linux, the JDK's elsewhere. */
public record Transport(
        IoHandlerFactory io,
        ChannelFactory<ServerChannel> listeners,
        ChannelFactory<SocketChannel> sockets,
        ChannelFactory<DatagramChannel> datagrams) {

    /** A cloud's NAT forgets a connection after four quiet minutes. Kernels would first probe it after two hours. */
    private static final int QUIET_SECONDS = 60;

    private static final int PROBE_SECONDS = 15;

    /** Has the kernel probe a quiet connection, which keeps it known on the way and finds a peer that has gone. */
    public static void keepAlive(Channel socket) {
        boolean epoll = socket instanceof EpollSocketChannel;
        ChannelConfig config = socket.config();
        config.setOption(ChannelOption.SO_KEEPALIVE, true);
        config.setOption(
                epoll ? EpollChannelOption.TCP_KEEPIDLE : NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPIDLE),
                QUIET_SECONDS);
        config.setOption(
                epoll ? EpollChannelOption.TCP_KEEPINTVL : NioChannelOption.of(ExtendedSocketOptions.TCP_KEEPINTERVAL),
                PROBE_SECONDS);
    }

    public static Transport best() {
        return Epoll.isAvailable()
                ? new Transport(
                        EpollHalfCloseFix.factory(),
                        EpollServerSocketChannel::new,
                        EpollSocketChannel::new,
                        EpollDatagramChannel::new)
                : new Transport(
                        NioIoHandler.newFactory(),
                        NioServerSocketChannel::new,
                        NioSocketChannel::new,
                        NioDatagramChannel::new);
    }
}
