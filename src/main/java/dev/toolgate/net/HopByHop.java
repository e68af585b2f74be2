package dev.toolgate.net;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * Which of a request's headers stop at the gateway (RFC 9110, section 7.6.1). They go before the request is judged, so
 * that no rule is satisfied by a header that the origin never gets.
 *
 * @param dropped their names, in lower case
 * @param added what the gateway then says for itself on the next hop
 * @param asksToUpgrade whether the request offers to leave HTTP, whether or not the offer is passed on
 */
public record HopByHop(List<String> dropped, Map<String, String> added, boolean asksToUpgrade) {
    private static final String FRAMING = "transfer-encoding";
    public static final List<String> ALWAYS = List.of(
            "connection",
            FRAMING,
            "upgrade",
            "te",
            "proxy-authorization",
            "proxy-connection",
            "keep-alive",
            "http2-settings");
    private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();
    private static final List<String> KEEP_ALIVE = List.of("keep-alive"); // the usual value, which needs no splitting
    private static final HopByHop NONE = new HopByHop(List.of(), Map.of(), false);

    public static HopByHop ofRequest(Headers sent, boolean bodiless) {
        List<String> dropped = namesIn(sent);
        dropped.removeIf(FRAMING::equals); // a body that came in chunks goes on in chunks
        if (dropped.isEmpty()) {
            return NONE;
        }
        Map<String, String> added = new LinkedHashMap<>();
        if (hasToken(sent, "te", "trailers")) {
            added.put("te", "trailers"); // gRPC servers insist on it
        }
        List<String> offered = tokens(sent, "upgrade");
        List<String> passedOn = offered.stream()
                .filter(protocol -> !carriesHttp(Ascii.toLowerCase(protocol)))
                .toList();
        if (bodiless && !passedOn.isEmpty() && hasToken(sent, "connection", "upgrade")) {
            added.put("connection", "Upgrade");
            added.put("upgrade", String.join(", ", passedOn));
        }
        // Some clients offer h2c with every request.
        return new HopByHop(dropped, added, offered.stream().anyMatch(protocol -> !protocol.equalsIgnoreCase("h2c")));
    }

    /** The hop-by-hop headers of any message, in lower case. */
    public static List<String> namesIn(Headers headers) {
        List<String> names = new ArrayList<>(2);
        for (String name : ALWAYS) {
            if (!headers.all(name).isEmpty()) {
                names.add(name);
            }
        }
        for (String token : tokens(headers, "connection")) {
            if (!describesMessage(token)) {
                names.add(Ascii.toLowerCase(token));
            }
        }
        return names;
    }

    /** Whether the header says where a message goes or how to read it. {@code Connection} cannot remove those. */
    public static boolean describesMessage(String header) {
        String name = Ascii.toLowerCase(header);
        return name.equals("host") || name.startsWith("content-") || name.startsWith("mcp-");
    }

    /** Such an upgrade would carry requests past the rules. */
    private static boolean carriesHttp(String protocol) {
        return protocol.contains("h2") || protocol.startsWith("http") || protocol.startsWith("tls");
    }

    private static boolean hasToken(Headers headers, String name, String token) {
        return tokens(headers, name).stream().anyMatch(token::equalsIgnoreCase);
    }

    private static List<String> tokens(Headers headers, String name) {
        List<String> values = headers.all(name);
        return values.isEmpty() || values.equals(KEEP_ALIVE) ? values : LIST.splitToList(String.join(",", values));
    }
}
