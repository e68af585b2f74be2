package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.source.GivenSecret;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flag that keeps keys out of manifests. No error quotes what follows a name, which may be a key given by mistake. */
final class SecretFlags {
    private static final Pattern SYNTAX = Pattern.compile("(?:([^/=]+)/)?([^/=]+)=(env|file):(.+)", Pattern.DOTALL);
    private static final int MAX_BYTES = 1 << 20;

    private record Source(@Nullable String namespace, String name, boolean isFile, String from) {}

    @Option(
            names = "--secret",
            paramLabel = "NAME=env:VARIABLE|file:PATH",
            description = "A Secret's apiKey, read once. NAMESPACE/NAME keeps it to one namespace. Repeatable.")
    List<String> given = new ArrayList<>();

    /** @param callers the namespace of a caller that no manifest describes, if it was given */
    List<GivenSecret> read(@Nullable String callers) throws IOException {
        List<GivenSecret> secrets = new ArrayList<>();
        Set<String> seen = new HashSet<>();
        for (Source source : sources()) {
            checkArgument(
                    seen.add(source.namespace() + "/" + source.name()), "--secret %s is given twice", source.name());
            String namespace = requireNonNullElse(source.namespace(), requireNonNullElse(callers, "default"));
            secrets.add(new GivenSecret(namespace, source.namespace() == null, source.name(), value(source)));
        }
        // The later one wins, and that must be the one that names its namespace.
        secrets.sort(Comparator.comparing(secret -> !secret.everywhere()));
        return secrets;
    }

    /** The variables that a sandbox must not inherit. */
    Set<String> variables() {
        return sources().stream()
                .filter(source -> !source.isFile())
                .map(Source::from)
                .collect(Collectors.toSet());
    }

    /** The files that a sandbox must not see. A pipe has nothing left in it. */
    List<Path> files() {
        return sources().stream()
                .filter(Source::isFile)
                .map(source -> Path.of(source.from()))
                .filter(Files::isRegularFile)
                .toList();
    }

    private List<Source> sources() {
        return given.stream().map(SecretFlags::parse).toList();
    }

    private static Source parse(String text) {
        Matcher parts = SYNTAX.matcher(text);
        checkArgument(parts.matches(), "--secret must be NAME=env:VARIABLE or NAME=file:PATH");
        return new Source(
                parts.group(1) == null ? null : Authoring.require("--secret", parts.group(1), Format.NAMESPACE),
                Authoring.require("--secret", parts.group(2), Format.NAME),
                parts.group(3).equals("file"),
                parts.group(4));
    }

    private static String value(Source source) throws IOException {
        String value;
        if (source.isFile()) {
            byte[] bytes = Authoring.read(Path.of(source.from()), MAX_BYTES);
            checkArgument(
                    bytes.length <= MAX_BYTES, "--secret %s: %s is larger than 1 MiB", source.name(), source.from());
            // Some editors begin a file with a byte order mark.
            value = CharMatcher.is('\uFEFF').trimLeadingFrom(new String(bytes, UTF_8));
        } else {
            value = System.getenv().getOrDefault(source.from(), "");
        }
        // env:$KEY, for env:KEY, puts the key itself where the variable's name belongs.
        boolean quotable = source.isFile() || source.from().matches("[A-Z_][A-Z0-9_]*");
        checkArgument(
                !value.isBlank(),
                "--secret %s: %s is %s",
                source.name(),
                quotable ? source.from() : "its variable",
                source.isFile() ? "empty" : "empty or not set");
        return value.strip();
    }
}
