package dev.toolgate.policy.input;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What a caller asked for.
 *
 * @param aliases other ways to name the host. For a name, those that the search list gives; for a bare address, the
 *     names in the caller's policy that resolve to it, and any IPv4 address inside it
 * @param address the one that the profiles' TCP rules judge; null if none is known
 */
public record Destination(
        Authority authority, Set<Host> aliases, @Nullable InetAddress address) {
    public Destination(Authority authority, Set<Host> aliases) {
        this(authority, aliases, authority.host().address());
    }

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
