package dev.toolgate.manifest;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.util.Set;

/** Which headers a policy may set. */
public final class HeaderNames {
    /** These route or frame a request, or belong to one hop: the origin would not get the request that was judged. */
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

    /** Reads a name, and gives it in lower case. */
    public static String changeable(Field field, Format format) {
        String name = Ascii.toLowerCase(field.text(format));
        if (MANAGED.contains(name)) {
            field.fail(name + " is managed by the gateway, and a rule cannot change it");
        }
        return name;
    }
}
