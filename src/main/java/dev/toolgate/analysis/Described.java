package dev.toolgate.analysis;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.HopByHop;
import dev.toolgate.net.Host;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A call as a person describes it. What is left out is as an MCP client would send it.
 *
 * @param headers one with an empty value takes the usual header of that name away
 */
public record Described(
        Url url,
        @Nullable String method,
        List<Map.Entry<String, String>> headers,
        @Nullable String tool,
        @Nullable JsonNode arguments,
        @Nullable Body body) {
    private static final Pattern TOKEN = Pattern.compile("[-A-Za-z0-9!#$%&'*+.^_`|~]+");

    public Described {
        checkArgument(tool == null || body == null, "give a tool or a body, not both");
        checkArgument(arguments == null || tool != null, "arguments need a tool");
        checkArgument(arguments == null || arguments.isObject(), "the arguments must be an object, such as {\"a\": 1}");
        checkArgument(
                url.isHttp() || (method == null && headers.isEmpty() && tool == null && body == null),
                "a tcp:// URL takes no method, headers, tool or body");
        checkArgument(method == null || TOKEN.matcher(method).matches(), "the method is not one word, such as POST");
        checkArgument(!"CONNECT".equals(method), "for a tunnel, give an https:// or tcp:// URL in place of CONNECT");
        for (Map.Entry<String, String> header : headers) {
            checkArgument(TOKEN.matcher(header.getKey()).matches(), "a header's name is one word, such as X-Team");
            checkArgument(!Ascii.equalsIgnoreCase(header.getKey(), "host"), "the Host header comes from the URL");
        }
    }

    public SimulatedCall by(SimulatedCaller caller, Map<Host, List<InetAddress>> addresses) {
        Body sent = tool != null
                ? McpBodies.call(ParsedBody.Message.TOOLS_CALL, tool, arguments)
                : body != null ? body : Body.EMPTY;
        String usualMethod = tool == null && body == null ? "GET" : "POST";
        ListMultimap<String, String> fields = headers(sent);
        HopByHop hopByHop = HopByHop.ofRequest(Headers.of(fields), sent.size() == 0);
        hopByHop.dropped().forEach(fields::removeAll);
        hopByHop.added().forEach(fields::put);
        Request request = new Request(
                method == null ? usualMethod : method,
                url.scheme(),
                url.authority(),
                url.target(),
                Headers.of(fields),
                hopByHop.asksToUpgrade());
        return new SimulatedCall(
                caller,
                url.authority(),
                url.scheme().equals("https"),
                url.isHttp() ? request : null,
                sent,
                addresses,
                Set.of());
    }

    private ListMultimap<String, String> headers(Body sent) {
        Map<String, String> usual = new LinkedHashMap<>();
        usual.put("host", url.host());
        if (sent.size() > 0) {
            usual.put("content-type", "application/json");
            usual.put("content-length", String.valueOf(sent.size()));
            usual.put(McpBodies.VERSION_HEADER, McpBodies.VERSION);
        }
        ListMultimap<String, String> all = LinkedListMultimap.create();
        for (Map.Entry<String, String> header : headers) {
            usual.remove(Ascii.toLowerCase(header.getKey()));
            if (!header.getValue().isBlank()) {
                all.put(
                        Ascii.toLowerCase(header.getKey()),
                        WireText.toBytes(header.getValue().strip()));
            }
        }
        usual.forEach(all::put);
        return all;
    }
}
