package dev.toolgate.proxy;

import io.netty.channel.ChannelException;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.socket.SocketChannel;
import io.netty.channel.unix.RawUnixChannelOption;
import java.io.IOException;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Where a connection was going before nftables redirected it, as the kernel's connection tracking remembers. */
final class OriginalDestination {
    private static final int SO_ORIGINAL_DST = 80;
    private static final int PORT_OFFSET = 2;

    /** The socket option of one address family, and where its {@code sockaddr} holds the address. */
    private record Family(RawUnixChannelOption option, int offset, int length) {}

    private static final Family IPV4 =
            new Family(new RawUnixChannelOption("SO_ORIGINAL_DST", 0, SO_ORIGINAL_DST, 16), 4, 4);
    private static final Family IPV6 =
            new Family(new RawUnixChannelOption("IP6T_SO_ORIGINAL_DST", 41, SO_ORIGINAL_DST, 28), 8, 16);

    private OriginalDestination() {}

    static void requireSupport() throws IOException {
        if (!Epoll.isAvailable()) {
            throw new IOException("--transparent-listen needs Linux on x86-64 or ARM64", Epoll.unavailabilityCause());
        }
    }

    /** A connection that the kernel does not track was not redirected, so it was going where it arrived. */
    static InetSocketAddress of(SocketChannel channel) {
        Family family = channel.localAddress().getAddress() instanceof Inet4Address ? IPV4 : IPV6;
        try {
            ByteBuffer sockaddr = channel.config().getOption(family.option()).order(ByteOrder.BIG_ENDIAN);
            byte[] address = new byte[family.length()];
            sockaddr.get(family.offset(), address);
            return new InetSocketAddress(InetAddress.getByAddress(address), sockaddr.getChar(PORT_OFFSET));
        } catch (ChannelException | UnknownHostException untracked) {
            return channel.localAddress();
        }
    }
}
