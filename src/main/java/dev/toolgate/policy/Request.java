package dev.toolgate.policy;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;

/**
 * The head of an HTTP request, as it arrived.
 *
 * @param scheme {@code http} or {@code https}
 * @param authority where the request is really going, whatever its {@code Host} header spells
 * @param target the path and query as sent, one character for each byte
 */
public record Request(String method, String scheme, Authority authority, String target, Headers headers) {
    public String path() {
        int query = target.indexOf('?');
        return query < 0 ? target : target.substring(0, query);
    }
}
