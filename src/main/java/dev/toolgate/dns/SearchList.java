package dev.toolgate.dns;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.primitives.Ints;
import dev.toolgate.net.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** How a short name is completed, as {@code search} and {@code ndots} in {@code resolv.conf} say. */
public record SearchList(List<String> domains, int ndots) {
    public static final SearchList NONE = new SearchList(List.of(), 1);

    private static final Path RESOLV_CONF = Path.of("/etc/resolv.conf");
    private static final Splitter WORDS = Splitter.on(CharMatcher.whitespace()).omitEmptyStrings();

    /** What the kubelet gives a Pod. */
    public static SearchList ofPod(String namespace, String clusterDomain) {
        return new SearchList(List.of(namespace + ".svc." + clusterDomain, "svc." + clusterDomain, clusterDomain), 5);
    }

    public static SearchList system() throws IOException {
        return Files.exists(RESOLV_CONF) ? parse(Files.readString(RESOLV_CONF, ISO_8859_1)) : NONE;
    }

    public static SearchList parse(String resolvConf) {
        List<String> domains = List.of();
        int ndots = NONE.ndots;
        for (String line : resolvConf.lines().toList()) {
            List<String> words = WORDS.splitToList(Ascii.toLowerCase(line.replaceFirst("[#;].*", "")));
            String keyword = words.isEmpty() ? "" : words.get(0);
            if (keyword.equals("search") || keyword.equals("domain")) {
                domains = words.stream()
                        .skip(1)
                        .map(CharMatcher.is('.')::trimFrom)
                        .filter(domain -> !domain.isEmpty())
                        .toList();
            } else if (keyword.equals("options")) {
                for (String option : words) {
                    Integer given =
                            option.startsWith("ndots:") ? Ints.tryParse(option.substring("ndots:".length())) : null;
                    ndots = given == null ? ndots : given;
                }
            }
        }
        return new SearchList(domains, ndots);
    }

    /** The names to ask for, in order. */
    public List<Host> candidates(Host name) {
        if (name.rooted()) {
            return List.of(name);
        }
        List<Host> candidates = new ArrayList<>();
        domains.forEach(domain -> name(name.text() + "." + domain).ifPresent(candidates::add));
        candidates.add(CharMatcher.is('.').countIn(name.text()) >= ndots ? 0 : candidates.size(), name);
        return candidates;
    }

    /** Whether the name lies under one of the domains. */
    public boolean covers(Host full) {
        return domains.stream().anyMatch(domain -> full.text().endsWith("." + domain));
    }

    /** That full name, and each short name that could be completed to it. */
    public Set<Host> spellings(Host full) {
        Set<Host> spellings = new HashSet<>(Set.of(full));
        for (String domain : domains) {
            if (full.text().endsWith("." + domain)) {
                name(full.text().substring(0, full.text().length() - domain.length() - 1))
                        .ifPresent(spellings::add);
            }
        }
        return spellings;
    }

    private static Optional<Host> name(String text) {
        try {
            return Optional.of(Host.parse(text)).filter(host -> !host.isAddress());
        } catch (IllegalArgumentException notAName) {
            return Optional.empty();
        }
    }
}
