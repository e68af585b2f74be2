package dev.toolgate.policy.input;

import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;

/**
 * The head of an HTTP request, as its origin would get it if no rule changed it: hop-by-hop headers are already gone.
 *
 * @param scheme {@code http} or {@code https}
 * @param authority where the request is really going, whatever its {@code Host} header spells
 * @param target the path and query as sent, one character for each byte
 * @param asksToUpgrade whether it offered to leave HTTP, whether or not the offer is passed on
 */
public record Request(
        String method, String scheme, Authority authority, String target, Headers headers, boolean asksToUpgrade) {
    public Request(String method, String scheme, Authority authority, String target, Headers headers) {
        this(method, scheme, authority, target, headers, false);
    }

    public String path() {
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }

    /** What follows the {@code ?}, as sent. */
    public String query() {
        int query = target.indexOf('?');
        return query < 0 ? "" : target.substring(query + 1);
    }

    /** Whether the client opens an event stream for itself, on which the server may answer any call. */
    public boolean opensStream() {
        return method.equals("GET") && ReplyFormat.namesEvents(headers.all("accept"));
    }

    public Request asPost() {
        return new Request("POST", scheme, authority, target, headers, asksToUpgrade);
    }
}
