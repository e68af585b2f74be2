package dev.toolgate.callout;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import dev.toolgate.manifest.read.GoDuration;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.manifest.syntax.Node;
import dev.toolgate.manifest.syntax.Problems;
import dev.toolgate.manifest.syntax.SyntaxException;
import dev.toolgate.manifest.syntax.YamlParser;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One provider, as the operator defines it.
 *
 * @param ca the only certificates to trust for it; null to trust what origins are checked against
 * @param certificate the gateway's own, for a provider that asks for one; null like {@code key} if there is none
 */
public record CalloutProvider(
        String name,
        URI url,
        Duration timeout,
        boolean http2,
        @Nullable Path ca,
        @Nullable Path certificate,
        @Nullable Path key) {
    private static final Duration USUAL_TIMEOUT = Duration.ofMillis(500);

    /** Those of the flags, each {@code NAME=URL}, and those of the file. An entry of the file may complete a flag. */
    public static List<CalloutProvider> of(List<String> flags, @Nullable Path file) throws IOException {
        Map<String, CalloutProvider> providers = new LinkedHashMap<>();
        for (String flag : flags) {
            List<String> halves = Splitter.on('=').limit(2).splitToList(flag);
            String name = halves.get(0);
            checkArgument(
                    halves.size() == 2 && Format.NAME.accepts(name),
                    "--callout takes NAME=URL, with a name of lower-case letters, digits, - and .");
            URI url = url(halves.get(1), "the URL of --callout " + name);
            checkArgument(
                    providers.put(name, new CalloutProvider(name, url, USUAL_TIMEOUT, false, null, null, null)) == null,
                    "--callout %s is given twice",
                    name);
        }
        if (file != null) {
            read(file, providers);
        }
        return List.copyOf(providers.values());
    }

    private static void read(Path file, Map<String, CalloutProvider> providers) throws IOException {
        Problems problems = new Problems(file.toString());
        Set<String> names = new HashSet<>();
        try (InputStream in = new FileInputStream(file.toFile())) {
            for (Node document : YamlParser.parse(in.readAllBytes(), problems)) {
                for (Field entry : Field.root(document, problems)
                        .only("providers")
                        .require("providers")
                        .items()) {
                    entry.only("name", "url", "timeout", "protocol", "caFile", "certFile", "keyFile");
                    String name = entry.require("name").unique(Format.NAME, names);
                    read(name, entry, providers.get(name), file).ifPresent(provider -> providers.put(name, provider));
                }
            }
        } catch (SyntaxException e) {
            throw new IllegalArgumentException(e.in(file.toString()).toString(), e);
        }
        checkArgument(problems.isEmpty(), "%s", Joiner.on('\n').join(problems.list()));
    }

    private static Optional<CalloutProvider> read(
            String name, Field entry, @Nullable CalloutProvider flagged, Path file) {
        if (flagged != null && entry.get("url").isPresent()) {
            entry.get("url").fail("--callout gives this provider a URL too");
        }
        Optional<URI> url =
                flagged == null ? entry.require("url").parsed(text -> url(text, "it")) : Optional.of(flagged.url());
        Duration timeout = entry.get("timeout").parsed(GoDuration::parse).orElse(USUAL_TIMEOUT);
        if (timeout.isZero()) {
            entry.get("timeout").fail("must be more than 0");
        }
        boolean http2 = entry.get("protocol").oneOf("HTTP1", "HTTP2").equals("HTTP2");
        Function<String, @Nullable Path> path =
                field -> entry.get(field).parsed(file::resolveSibling).orElse(null);
        Path ca = path.apply("caFile");
        Path certificate = path.apply("certFile");
        Path key = path.apply("keyFile");
        if ((certificate == null) != (key == null)) {
            entry.fail("certFile and keyFile go together");
        } else if ((ca != null || key != null)
                && url.filter(found -> found.getScheme().equals("http")).isPresent()) {
            entry.fail("has settings for TLS, but an http:// URL");
        }
        return url.map(found -> new CalloutProvider(name, found, timeout, http2, ca, certificate, key));
    }

    /** No error quotes the URL, which may hold a password. */
    private static URI url(String text, String subject) {
        String complaint = subject + " must be an http:// or https:// URL";
        try {
            URI url = new URI(text);
            checkArgument(
                    ("http".equals(url.getScheme()) || "https".equals(url.getScheme()))
                            && url.getRawAuthority() != null,
                    "%s",
                    complaint);
            return url;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(complaint);
        }
    }
}
