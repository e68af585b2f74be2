package dev.toolgate.proxy.origin;

import dev.toolgate.net.Authority;
import io.netty.channel.unix.DomainSocketAddress;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** The stdio servers that this process runs, each behind a Unix socket that speaks HTTP/1.1. */
public interface StdioOrigins {
    StdioOrigins NONE = (caller, authority) -> null;

    /** Null unless such a server is run for that caller. */
    @Nullable
    DomainSocketAddress find(InetAddress caller, Authority authority);
}
