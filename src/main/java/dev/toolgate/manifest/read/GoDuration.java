package dev.toolgate.manifest.read;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.syntax.Field;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads a duration as Kubernetes writes one: {@code 500ms}, {@code 1.5s} or {@code 1m30s}. */
public final class GoDuration {
    private static final Pattern PART = Pattern.compile("(\\d{1,9}(?:\\.\\d{0,9})?|\\.\\d{1,9})(ns|us|µs|ms|s|m|h)");
    private static final Map<String, Double> NANOS =
            Map.of("ns", 1.0, "us", 1e3, "µs", 1e3, "ms", 1e6, "s", 1e9, "m", 60e9, "h", 3600e9);

    private GoDuration() {}

    public static Duration parse(String text) {
        double nanos = 0;
        int at = 0;
        Matcher part = PART.matcher(text);
        while (part.region(at, text.length()).lookingAt()) {
            nanos += Double.parseDouble(part.group(1)) * requireNonNull(NANOS.get(part.group(2)));
            at = part.end();
        }
        if (at == 0 || at < text.length()) {
            throw new IllegalArgumentException(Field.quote(text) + " is not a duration, such as 500ms, 2s or 1m");
        }
        return Duration.ofNanos(Math.round(nanos));
    }
}
