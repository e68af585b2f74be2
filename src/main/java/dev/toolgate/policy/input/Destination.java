package dev.toolgate.policy.input;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import java.util.Set;

/**
 * What a caller asked for.
 *
 * @param aliases other ways to name the host. For a name, those that the search list gives; for a bare address, the
 *     names in the caller's policy that resolve to it, and any IPv4 address inside it
 */
public record Destination(Authority authority, Set<Host> aliases) {
    public static Destination of(Authority authority) {
        return new Destination(authority, Set.of());
    }

    public Host host() {
        return authority.host();
    }

    public int port() {
        return authority.port();
    }
}
