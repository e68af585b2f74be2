package dev.toolgate.manifest;

import com.google.common.base.CharMatcher;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.net.Host;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * An entry of {@code domains}.
 *
 * @param text {@code *}, {@code *.} and a name, or a host, spelt as {@link Host#text} spells it
 */
public record Domain(String text) {
    public static final Domain ANY = new Domain("*");

    /** Reads a domain, or throws an {@link IllegalArgumentException} that says how to write it. */
    public static Domain parse(String written) {
        if (written.equals(ANY.text)) {
            return ANY;
        }
        String prefix = written.startsWith("*.") ? "*." : "";
        Host host;
        try {
            host = Host.parse(written.substring(prefix.length()));
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException(Field.quote(written) + " is not a domain; " + fix(written), e);
        }
        if (!prefix.isEmpty() && host.isAddress()) {
            throw new IllegalArgumentException("an address cannot follow *.");
        }
        return new Domain(prefix + host.text());
    }

    /** What a matching name ends in, such as {@code .example.com}; null unless this starts with {@code *.}. */
    public @Nullable String suffix() {
        return text.startsWith("*.") ? text.substring(1) : null;
    }

    /** The one name that this stands for; empty for a wildcard or an address. */
    public Optional<Host> exactName() {
        return text.startsWith("*")
                ? Optional.empty()
                : Optional.of(Host.parse(text)).filter(host -> !host.isAddress());
    }

    public boolean matches(Host host) {
        String suffix = suffix();
        return suffix != null ? host.text().endsWith(suffix) : equals(ANY) || text.equals(host.text());
    }

    private static String fix(String written) {
        if (written.contains("/")) {
            return "write the host alone, and use schemes, ports and paths for the rest";
        }
        if (written.contains(":")) {
            return "write the host alone, and put the port in ports";
        }
        if (!CharMatcher.ascii().matchesAllOf(written)) {
            return "write it in ASCII, as clients send it: an international name in its xn-- form";
        }
        return "write one name or address, *.name, or *";
    }
}
