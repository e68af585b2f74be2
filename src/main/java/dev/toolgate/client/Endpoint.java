package dev.toolgate.client;

import com.google.common.base.Ascii;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Urls;
import java.net.URI;
import java.net.URISyntaxException;

/**
 * A server's URL.
 *
 * @param target its path and query
 */
public record Endpoint(String scheme, Authority authority, String target) {
    public static Endpoint parse(String url) {
        // No message here quotes the URL, which may hold a key.
        URI uri;
        try {
            uri = new URI(new URI(url).toASCIIString());
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException("the URL is malformed: " + e.getReason(), e);
        }
        String scheme = uri.getScheme() == null ? "" : Ascii.toLowerCase(uri.getScheme());
        String authority = uri.getRawAuthority();
        if (!scheme.matches("https?") || authority == null || authority.contains("@")) {
            throw new IllegalArgumentException("the URL must be http[s]://HOST[:PORT]/PATH, with no user name");
        }
        return new Endpoint(scheme, Authority.parse(authority, Urls.usualPort(scheme)), Urls.target(uri));
    }

    public boolean isTls() {
        return scheme.equals("https");
    }

    public String url() {
        return scheme + "://" + authority + target;
    }
}
