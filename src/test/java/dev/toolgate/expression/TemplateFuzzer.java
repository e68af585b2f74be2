package dev.toolgate.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.util.List;

/**
 * A target of {@code scripts/fuzz}: any source is refused in one line or renders, and what the sandbox sends changes
 * neither a URL's origin nor whether there is a URL.
 */
public final class TemplateFuzzer {
    /** Jazzer hooks each step of a regular expression, so encoding a longer URL would look like a hang. */
    private static final int LONG_OUTPUT = 10_000;

    private static final Facts QUIET = Samples.sending("");
    private static final Facts HOSTILE = Samples.sending(".e.test:1@/../%?a=#\n");

    private TemplateFuzzer() {}

    public static void fuzzerTestOneInput(byte[] bytes) {
        String source = new String(bytes, UTF_8);
        try {
            if (Template.parse(source, Place.AUDIT).render(Samples.FACTS).length() > LONG_OUTPUT) {
                return;
            }
        } catch (IllegalArgumentException | ExpressionException e) {
            assertThat(e.getMessage()).as(source).startsWith("line ").doesNotContain("\n");
            if (e.getMessage().endsWith("the cost limit was exceeded")) {
                return;
            }
        }
        for (String start : List.of("", "https://c.test", "{{.Inputs.routing.url}}")) {
            UrlTemplate url;
            try {
                url = UrlTemplate.parse(start + source, Place.AUDIT);
            } catch (IllegalArgumentException refused) {
                continue;
            }
            assertThat(origin(url, HOSTILE)).as(start + source).isEqualTo(origin(url, QUIET));
        }
    }

    private static String origin(UrlTemplate template, Facts facts) {
        try {
            URI url = template.render(facts);
            return url.getScheme() + "://" + url.getRawAuthority();
        } catch (ExpressionException e) {
            return "none";
        }
    }
}
