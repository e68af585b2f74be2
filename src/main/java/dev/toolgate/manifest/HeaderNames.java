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

    /** Without these, the gateway frames the same body for itself. */
    private static final Set<String> FRAMING = Set.of("content-length", "transfer-encoding");

    private HeaderNames() {}

    /** Such a header can be removed, but not set. The name is in lower case. */
    public static boolean isFraming(String name) {
        return FRAMING.contains(name);
    }

    /** The name is in lower case. */
    public static boolean isChangeable(String name) {
        return Format.HEADER.accepts(name) && !MANAGED.contains(name);
    }

    /** Whether that text can be sent as a header's value. */
    public static boolean isValue(String text) {
        return text.chars().noneMatch(c -> c != '\t' && Character.isISOControl(c));
    }
}
