package dev.toolgate.os;

import io.netty.channel.Channel;
import io.netty.channel.ChannelFactory;
import io.netty.channel.ServerChannel;
import io.netty.channel.socket.nio.NioChannelOption;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.channel.unix.UnixChannelOption;
import java.net.StandardSocketOptions;

/** SO_REUSEPORT, with which two processes of one user can listen on a port if both set it. */
public final class SharedPort {
    private SharedPort() {}

    /** Works before a listener binds, and after. Where the system lacks the option, it does nothing. */
    public static void allow(Channel listener) {
        listener.config()
                .setOption(
                        listener instanceof NioServerSocketChannel
                                ? NioChannelOption.of(StandardSocketOptions.SO_REUSEPORT)
                                : UnixChannelOption.SO_REUSEPORT,
                        true);
    }

    /** Makes listeners that can bind beside one that allows it, if {@code shared}. */
    public static ChannelFactory<ServerChannel> listeners(ChannelFactory<ServerChannel> plain, boolean shared) {
        return () -> {
            ServerChannel listener = plain.newChannel();
            if (shared) {
                allow(listener);
            }
            return listener;
        };
    }
}
