package dev.toolgate.proxy.origin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Cidr;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A company proxy that the gateway chains through.
 *
 * @param authorization the value of {@code Proxy-Authorization}
 * @param directNames names that are dialled directly, with their subdomains
 * @param directRanges addresses that are dialled directly
 */
public record UpstreamProxy(
        Authority authority, @Nullable String authorization, List<String> directNames, List<Cidr> directRanges) {

    /** Reads {@code http://[user:password@]host[:port]}, and exceptions spelt as in {@code NO_PROXY}. */
    public static UpstreamProxy parse(String url, List<String> exceptions) {
        // No message here quotes the URL, which may hold a password.
        Matcher parts = Pattern.compile("(?i)http://(?:(.*)@)?([^@/]+)/?").matcher(url);
        if (!parts.matches()) {
            throw new IllegalArgumentException("the upstream proxy must be http://[USER:PASSWORD@]HOST[:PORT]");
        }
        List<String> names = new ArrayList<>();
        List<Cidr> ranges = new ArrayList<>();
        for (String exception : exceptions) {
            String text = exception.strip().replaceFirst("^\\*?\\.", "");
            if (text.contains("/")) {
                ranges.add(Cidr.parse(text));
            } else if (Host.parse(text).isAddress()) {
                ranges.add(Cidr.parse(Host.parse(text).text()));
            } else {
                names.add(Host.parse(text).text());
            }
        }
        return new UpstreamProxy(
                Authority.parse(parts.group(2), 80), basic(parts.group(1)), List.copyOf(names), List.copyOf(ranges));
    }

    private static @Nullable String basic(@Nullable String userInfo) {
        if (userInfo == null) {
            return null;
        }
        try {
            String pair = URLDecoder.decode(userInfo.replace("+", "%2B"), UTF_8);
            return "Basic "
                    + Base64.getEncoder().encodeToString((pair.contains(":") ? pair : pair + ":").getBytes(UTF_8));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("a % in the upstream proxy's user or password must be written %25", e);
        }
    }

    public boolean carries(Host host, List<InetAddress> addresses) {
        return directNames.stream()
                        .noneMatch(
                                name -> host.text().equals(name) || host.text().endsWith("." + name))
                && directRanges.stream().noneMatch(range -> addresses.stream().anyMatch(range::contains));
    }

    @Override
    public String toString() {
        return authority.toString();
    }
}
