package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Format;
import java.util.Set;

/** Which headers a policy may set. */
public final class HeaderNames {
    /**
     * These are hop-by-hop, or route or frame a request. If a rule changed one, the origin would not get the request
     * that was checked.
     */
    private static final Set<String> MANAGED = Set.of(
            "host",
            "content-length",
            "transfer-encoding",
            "connection",
            "upgrade",
            "keep-alive",
            "te",
            "trailer",
            "http2-settings",
            "proxy-connection",
            "proxy-authenticate",
            "proxy-authorization");

    private HeaderNames() {}

    /** The name is in lower case. */
    public static boolean isChangeable(String name) {
        return Format.HEADER.accepts(name) && !MANAGED.contains(name);
    }
}
