package dev.toolgate.proxy.origin;

import io.netty.channel.Channel;
import java.net.InetAddress;

/** An open connection, whose input waits in a {@link Holding}, and the address that was dialled for it. */
public record Link(Channel channel, InetAddress address) {}
