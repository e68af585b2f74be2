package dev.toolgate.client;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import dev.toolgate.net.Authority;
import dev.toolgate.proxy.origin.UpstreamProxy;
import java.net.InetAddress;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The proxy that the environment names for a URL.
 *
 * @param exempt whether {@code NO_PROXY} tells programs not to use it for that URL
 */
public record ProxySetting(
        String variable, Authority authority, @Nullable String authorization, boolean exempt) {
    private static final Splitter LIST = Splitter.onPattern("[,\\s]").omitEmptyStrings();

    public static Optional<ProxySetting> of(Endpoint endpoint, Map<String, String> environment) {
        return firstSet(environment, endpoint.scheme() + "_proxy", "all_proxy").map(variable -> {
            String value = environment.getOrDefault(variable, "");
            String url = value.contains("://") ? value : "http://" + value;
            String exceptions =
                    firstSet(environment, "no_proxy").map(environment::get).orElse("");
            try {
                UpstreamProxy proxy = UpstreamProxy.parse(url, List.of());
                return new ProxySetting(
                        variable,
                        proxy.authority(),
                        proxy.authorization(),
                        LIST.splitToStream(exceptions).anyMatch(entry -> exempts(url, entry, endpoint.authority())));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(variable + " must be http://HOST[:PORT]", e);
            }
        });
    }

    /** Lower case wins, as it does for curl and Python. */
    private static Optional<String> firstSet(Map<String, String> environment, String... names) {
        return Stream.of(names)
                .flatMap(name -> Stream.of(name, Ascii.toUpperCase(name)))
                .filter(name -> !environment.getOrDefault(name, "").isEmpty())
                .findFirst();
    }

    private static boolean exempts(String proxy, String entry, Authority destination) {
        InetAddress address = destination.host().address();
        try {
            return entry.equals("*")
                    || !UpstreamProxy.parse(
                                    proxy, List.of(entry.replaceFirst("(?<!:):" + destination.port() + "$", "")))
                            .carries(destination.host(), address == null ? List.of() : List.of(address));
        } catch (IllegalArgumentException e) {
            return false; // An entry for another port, or one that is no host: programs pass over it too.
        }
    }

    @Override
    public String toString() {
        return authority + " (" + variable + ")";
    }
}
