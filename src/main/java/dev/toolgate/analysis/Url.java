package dev.toolgate.analysis;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Urls;
import dev.toolgate.net.WireText;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a described call goes. The target stays as it is written, since its spelling bears on the decision.
 *
 * @param scheme {@code http}, {@code https}, or {@code tcp} for bytes that are neither HTTP nor TLS
 * @param target one character for each byte
 */
public record Url(String scheme, Authority authority, String target) {
    private static final Pattern PARTS = Pattern.compile("(?i)(https?|tcp)://([^/?@]*)([/?][^\\x00-\\x20\\x7f]*)?");

    /** No error quotes the URL, which may hold a credential. */
    public static Url parse(String text) {
        Matcher parts = PARTS.matcher(text);
        checkArgument(
                parts.matches(),
                "a URL is https://HOST/PATH, http://HOST/PATH or tcp://HOST:PORT, with no user name and no spaces");
        String scheme = Ascii.toLowerCase(parts.group(1));
        String rest = parts.group(3) == null ? "" : parts.group(3);
        Authority authority = scheme.equals("tcp")
                ? Authority.parse(parts.group(2))
                : Authority.parse(parts.group(2), Urls.usualPort(scheme));
        checkArgument(authority.port() != 0, "a port is from 1 to 65535");
        checkArgument(!scheme.equals("tcp") || rest.isEmpty(), "a tcp:// URL has no path");
        return new Url(scheme, authority, WireText.toBytes(rest.startsWith("/") ? rest : "/" + rest));
    }

    /** As a client writes it in {@code Host}. */
    String host() {
        return authority.port() == Urls.usualPort(scheme) ? authority.host().toString() : authority.toString();
    }

    boolean isHttp() {
        return !scheme.equals("tcp");
    }
}
