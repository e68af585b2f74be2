package dev.toolgate.admin.console;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where the admin listener is, and whether it asks for a token: together they say who may see the console. */
public record ConsoleAccess(InetAddress listener, boolean hasToken) {
    /**
     * Why a request with those {@code Host} headers is refused, or null if it is allowed. The listener checks the token
     * itself.
     */
    @Nullable
    String refusal(List<String> hosts) {
        if (!listener.isLoopbackAddress()) {
            return hasToken ? null : "off loopback, the console is served only with --admin-token-file";
        }
        // Against DNS rebinding: a web page can point its own host name at loopback, and then read the console.
        return hosts.size() == 1 && namesLoopback(hosts.get(0))
                ? null
                : "on loopback, the console answers only to localhost or a loopback address";
    }

    private static boolean namesLoopback(String field) {
        try {
            Host host = Authority.parse(field, 80).host();
            InetAddress address = host.address();
            return address == null ? host.text().equals("localhost") : address.isLoopbackAddress();
        } catch (IllegalArgumentException notAHost) {
            return false;
        }
    }
}
