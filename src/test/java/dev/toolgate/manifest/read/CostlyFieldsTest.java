package dev.toolgate.manifest.read;

import static dev.toolgate.manifest.read.Samples.PROFILE;
import static dev.toolgate.manifest.read.Samples.errors;
import static dev.toolgate.manifest.read.Samples.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.toolgate.manifest.TextMatch;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No field may keep the loader busy for long: it loads, or it is refused. */
class CostlyFieldsTest {
    @ParameterizedTest
    @ValueSource(strings = {"[\\x{80}-\\x{FFFF}]", "(?i)\\x{1C80}", "[^\\x{1C81}-\\x{1C88}]", "\\Q\u1C80\\E"})
    void lettersThatRe2jCannotFoldLoadAndMatch(String pattern) {
        TextMatch regex = TextMatch.Regex.compile(pattern);
        assertThat(regex.matches("\u1C80")).isTrue();
        assertThat(regex.matchesIgnoringCase("\u1C80")).isTrue();
    }

    @Test
    void everyCharacterFolds() {
        TextMatch regex = TextMatch.Regex.compile("^[B-\\x{10FFFF}]$");
        assertThat(regex.matches("A")).isFalse();
        assertThat(regex.matchesIgnoringCase("A")).isTrue();
    }

    @ParameterizedTest
    @ValueSource(strings = {"a{999}(?i){999}(?i){999}", "a{999}\\Q\\E{999}\\Q\\E{999}", "a{999}(?i)*(?i){999}"})
    void countsMultiplyAcrossWhatMatchesNothing(String pattern) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TextMatch.Regex.compile(pattern))
                .withMessageContaining("more than 1000 times");
    }

    @ParameterizedTest
    @ValueSource(strings = {"a", "[", "a{1000}", "[\\x{80}-\\x{FFFF}]", "\\x{"})
    void aHugePatternIsRefused(String piece) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> TextMatch.Regex.compile(piece.repeat(100_000)))
                .withMessageContaining("too large");
    }

    @Test
    void anObjectsPatternsShareOneLimit() {
        assertThat(withPaths("a{1000}".repeat(20), 10)).isEmpty();
        assertThat(withPaths("a{1000}".repeat(20), 2000))
                .singleElement()
                .asString()
                .contains("too large together");
        assertThat(withPaths("[\\x{80}-\\x{FFFF}](", 2000)).hasSizeLessThan(25);
    }

    private static List<String> withPaths(String pattern, int count) {
        String domains = "- domains: [mcp.example.com]";
        String paths = ("{type: Regex, value: '" + pattern + "'}, ").repeat(count);
        return errors(yaml(PROFILE.replace(domains, domains + "\n          paths: [" + paths + "]")));
    }
}
