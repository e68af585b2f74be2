package dev.toolgate.proxy.http;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;

/** Where the requests inside a tunnel go. */
public final class TunnelTarget {
    private final String scheme;
    private Authority authority;
    private boolean settled;

    private TunnelTarget(String scheme, Authority authority, boolean settled) {
        this.scheme = scheme;
        this.authority = authority;
        this.settled = settled;
    }

    public static TunnelTarget tls(Authority authority) {
        return new TunnelTarget("https", authority, true);
    }

    /** Plain HTTP to an address has no SNI, so its first {@code Host} may still name the destination. */
    public static TunnelTarget plain(Authority authority) {
        return new TunnelTarget("http", authority, !authority.host().isAddress());
    }

    String scheme() {
        return scheme;
    }

    Authority authority() {
        return authority;
    }

    /** Whether a request for that host belongs in this tunnel. */
    boolean serves(Host host) {
        if (!settled && !host.isAddress()) {
            authority = new Authority(host, authority.port());
        }
        settled = true;
        return authority.host().equals(host);
    }
}
