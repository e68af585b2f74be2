package dev.toolgate.proxy;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import dev.toolgate.policy.decision.HeaderChange;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.util.AsciiString;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Which headers stop at the gateway (RFC 9110, section 7.6.1). */
final class HopByHop {
    private static final List<AsciiString> ALWAYS = List.of(
            HttpHeaderNames.CONNECTION,
            HttpHeaderNames.TRANSFER_ENCODING,
            HttpHeaderNames.UPGRADE,
            HttpHeaderNames.TE,
            HttpHeaderNames.PROXY_AUTHORIZATION,
            AsciiString.cached("proxy-connection"),
            AsciiString.cached("keep-alive"),
            AsciiString.cached("http2-settings"));
    private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();

    private HopByHop() {}

    static void strip(HttpHeaders headers) {
        for (String name : tokens(headers, HttpHeaderNames.CONNECTION)) {
            if (!wasJudged(name)) {
                headers.remove(name);
            }
        }
        ALWAYS.forEach(headers::remove);
    }

    /** The headers that the origin gets. The request's own stay as they arrived. */
    static HttpHeaders forwarded(HttpHeaders arrived, List<HeaderChange> changes, @Nullable String upgrade) {
        HttpHeaders headers = arrived.copy();
        strip(headers);
        if (arrived.containsValue(HttpHeaderNames.TE, HttpHeaderValues.TRAILERS, true)) {
            headers.set(HttpHeaderNames.TE, HttpHeaderValues.TRAILERS); // gRPC servers insist on it
        }
        if (upgrade != null) {
            headers.set(HttpHeaderNames.CONNECTION, "Upgrade").set(HttpHeaderNames.UPGRADE, upgrade);
        }
        for (HeaderChange change : changes) {
            if (change.value() == null) {
                headers.remove(change.name());
            } else {
                headers.set(change.name(), change.value());
            }
        }
        return headers;
    }

    /** Some servers merge trailers into headers, so trailers cannot bring back what was judged or changed. */
    static void stripTrailers(HttpHeaders trailers, List<HeaderChange> changes) {
        if (!trailers.isEmpty()) {
            strip(trailers);
            changes.forEach(change -> trailers.remove(change.name()));
            trailers.names().stream()
                    .filter(name -> wasJudged(name) && !name.equalsIgnoreCase("content-digest"))
                    .toList()
                    .forEach(trailers::remove);
        }
    }

    /** The protocols that the caller asks to switch to, less those that would carry requests past the rules. */
    static @Nullable String upgrade(HttpRequest head) {
        HttpHeaders headers = head.headers();
        if (!headers.containsValue(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE, true)) {
            return null;
        }
        List<String> protocols = tokens(headers, HttpHeaderNames.UPGRADE).stream()
                .filter(protocol -> !carriesHttp(Ascii.toLowerCase(protocol)))
                .toList();
        return protocols.isEmpty() ? null : String.join(", ", protocols);
    }

    private static boolean carriesHttp(String protocol) {
        return protocol.contains("h2") || protocol.startsWith("http") || protocol.startsWith("tls");
    }

    private static boolean wasJudged(String header) {
        String name = Ascii.toLowerCase(header);
        return name.equals("host") || name.startsWith("content-") || name.startsWith("mcp-");
    }

    private static List<String> tokens(HttpHeaders headers, AsciiString name) {
        return headers.contains(name) ? LIST.splitToList(String.join(",", headers.getAll(name))) : List.of();
    }
}
