package dev.toolgate.sandbox.lockdown;

import com.google.common.base.CharMatcher;
import java.util.List;
import java.util.stream.Collectors;

/**
 * A lockdown in one of its forms.
 *
 * @param gaps what the policy asks for and the form cannot express, and what happens instead
 */
public record RenderedLockdown(String rules, List<String> gaps) {
    private static final CharMatcher UNSAFE =
            CharMatcher.inRange(' ', '~').negate().or(CharMatcher.anyOf("\"\\"));

    public RenderedLockdown {
        gaps = gaps.stream().map(RenderedLockdown::inert).distinct().toList();
    }

    /** The rules, headed by the gaps, so that a saved copy still tells of them. Both forms share the comment sign. */
    public String text() {
        return gaps.stream().map(gap -> "# Warning: " + gap + "\n").collect(Collectors.joining()) + rules;
    }

    /** Text that can end neither a comment nor a string. nftables has no escapes to do this with. */
    static String inert(String text) {
        return UNSAFE.replaceFrom(text, '?');
    }
}
