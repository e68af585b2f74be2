package dev.toolgate.cli;

import dev.toolgate.cli.Converters.FixedAddress;
import dev.toolgate.dns.SearchList;
import dev.toolgate.net.Host;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.client.NodeHooks;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.tls.CertificateAuthority;
import dev.toolgate.tls.OriginContexts;
import dev.toolgate.tls.ServerContexts;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that say how origins are found, reached and trusted. */
final class OriginFlags {
    @Option(
            names = "--upstream-ca",
            paramLabel = "FILE",
            description = "PEM certificates trusted for origins, besides the system's. Repeatable.")
    List<Path> upstreamCas = new ArrayList<>();

    @Option(names = "--resolve", paramLabel = "HOST=ADDRESS", description = "Resolves a name without DNS. Repeatable.")
    List<FixedAddress> fixedAddresses = new ArrayList<>();

    @Option(
            names = "--dns-server",
            paramLabel = "ADDR:PORT",
            description = "A DNS server to ask instead of the system's. Repeatable.")
    List<InetSocketAddress> dnsServers = new ArrayList<>();

    @Option(
            names = "--dns-search",
            paramLabel = "DOMAIN",
            split = ",",
            description = "Completes short names, instead of the system's search list. Repeatable.")
    List<String> searchDomains = new ArrayList<>();

    @Option(
            names = "--upstream-proxy",
            paramLabel = "URL",
            description = "A company proxy to chain through: http://[USER:PASSWORD@]HOST:PORT")
    @Nullable
    String upstreamProxy;

    @Option(
            names = "--no-upstream-proxy",
            paramLabel = "NAME|CIDR",
            split = ",",
            description = "A name with its subdomains, or a range, to reach directly all the same. Repeatable.")
    List<String> direct = new ArrayList<>();

    GatewaySettings settings(
            EngineFlags engine, LimitFlags limits, Supplier<CertificateAuthority> ca, @Nullable NodeHooks node)
            throws IOException {
        return new GatewaySettings(
                limits.limits(),
                limits.waitLimits(),
                engine.maxBodySize.bytes(),
                FixedAddress.byHost(fixedAddresses),
                dnsServers,
                dnsServers.isEmpty() && searchDomains.isEmpty()
                        ? SearchList.system()
                        : new SearchList(
                                searchDomains.stream()
                                        .map(domain -> Host.parse(domain).text())
                                        .toList(),
                                1),
                upstreamProxy == null ? null : UpstreamProxy.parse(upstreamProxy, direct),
                new ServerContexts(ca, limits.certificateCacheSize),
                OriginContexts.create(upstreamCas),
                node);
    }
}
