package dev.toolgate.net;

import java.net.URI;

/** The parts of an HTTP URL that a request is made from. */
public final class Urls {
    private Urls() {}

    /** The scheme is in lower case. */
    public static int usualPort(String scheme) {
        return scheme.equals("https") ? 443 : 80;
    }

    /** The path and query, as a request line has them. */
    public static String target(URI url) {
        return (url.getRawPath().isEmpty() ? "/" : url.getRawPath())
                + (url.getRawQuery() == null ? "" : "?" + url.getRawQuery());
    }
}
