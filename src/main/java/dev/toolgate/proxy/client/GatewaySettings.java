package dev.toolgate.proxy.client;

import com.google.common.base.Suppliers;
import dev.toolgate.dns.DnsClient;
import dev.toolgate.dns.SearchList;
import dev.toolgate.enforce.WaitLimits;
import dev.toolgate.net.Host;
import dev.toolgate.proxy.origin.Resolver;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.proxy.wire.Transport;
import dev.toolgate.tls.OriginContexts;
import dev.toolgate.tls.ServerContexts;
import io.netty.channel.EventLoop;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * How the gateway meets the network.
 *
 * @param fixedAddresses names that resolve without DNS
 * @param dnsServers empty for the system's
 * @param maxBodySize the most that is held for a tool policy to judge
 */
public record GatewaySettings(
        Limits limits,
        WaitLimits waitLimits,
        long maxBodySize,
        Map<Host, List<InetAddress>> fixedAddresses,
        List<InetSocketAddress> dnsServers,
        SearchList searchList,
        @Nullable UpstreamProxy upstreamProxy,
        ServerContexts serverTls,
        OriginContexts originTls,
        @Nullable NodeHooks node) {

    public Resolver newResolver(Transport transport, EventLoop loop) {
        return new Resolver(
                fixedAddresses,
                searchList,
                Suppliers.memoize(() -> new DnsClient(dnsServers, loop, transport.datagrams(), transport.sockets())),
                upstreamProxy,
                limits.dnsCacheSize());
    }
}
