package dev.toolgate.sandbox.lockdown;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.stream.Collectors;

/**
 * The text of a lockdown: an nftables ruleset or a NetworkPolicy.
 *
 * @param gaps warnings about the parts of the policy that these rules cannot enforce
 */
public record RenderedLockdown(String rules, List<String> gaps) {
    private static final CharMatcher UNSAFE =
            CharMatcher.inRange(' ', '~').negate().or(CharMatcher.anyOf("\"\\"));

    public RenderedLockdown {
        gaps = gaps.stream().map(RenderedLockdown::sanitize).distinct().toList();
    }

    /** The rules, with the warnings first as {@code #} comments, which both nftables and YAML accept. */
    public String text() {
        return gaps.stream().map(gap -> "# Warning: " + gap + "\n").collect(Collectors.joining()) + rules;
    }

    /** Replaces the characters that could end a comment or a string, as nftables has no way to escape them. */
    static String sanitize(String text) {
        return UNSAFE.replaceFrom(text, '?');
    }
}
