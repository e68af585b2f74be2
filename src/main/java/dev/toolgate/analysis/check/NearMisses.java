package dev.toolgate.analysis.check;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.collect.HashMultimap;
import com.google.common.collect.SetMultimap;
import java.util.Collection;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds the names that are one slip of the hand away from another. It is stricter than {@code Spelling}, which knows
 * that a word is wrong: here both may be right, as internal and external are, or team-a and team-b.
 */
final class NearMisses {
    private static final CharMatcher DIGIT = CharMatcher.inRange('0', '9');
    private static final CharMatcher LETTER = CharMatcher.inRange('a', 'z');

    /** The letters that number a series, as in teamA and teamB. */
    private static final CharMatcher SERIAL = CharMatcher.inRange('a', 'd');

    /** Words this short are codes, such as eu or b. */
    private static final int MAX_CODE = 2;

    /** Names one edit apart are equal once each has lost at most one character, so no search tries every name. */
    private final SetMultimap<String, String> byShortened = HashMultimap.create();

    NearMisses(Collection<String> names) {
        names.forEach(name -> shortened(name).forEach(key -> byShortened.put(key, name)));
    }

    /** The other names of which this could be a misspelling, in alphabetical order. */
    Stream<String> of(String written) {
        return shortened(written)
                .flatMap(key -> byShortened.get(key).stream())
                .distinct()
                .filter(name -> !name.equals(written) && isSlip(Ascii.toLowerCase(written), Ascii.toLowerCase(name)))
                .sorted();
    }

    private static Stream<String> shortened(String name) {
        String lower = Ascii.toLowerCase(name);
        return Stream.concat(
                Stream.of(lower),
                IntStream.range(0, lower.length()).mapToObj(i -> lower.substring(0, i) + lower.substring(i + 1)));
    }

    private static boolean isSlip(String a, String b) {
        if (a.equals(b)) {
            return true;
        }
        String before = Strings.commonPrefix(a, b);
        String after = Strings.commonSuffix(a.substring(before.length()), b.substring(before.length()));
        String one = a.substring(before.length(), a.length() - after.length());
        String other = b.substring(before.length(), b.length() - after.length());
        int longer = Math.max(one.length(), other.length());
        boolean swapped = one.length() == 2 && other.equals(one.substring(1) + one.charAt(0));
        if ((longer > 1 && !swapped) || DIGIT.matchesAllOf(one + other)) {
            return false;
        }
        int lettersBefore = before.length() - LETTER.trimTrailingFrom(before).length();
        int lettersAfter = after.length() - LETTER.trimLeadingFrom(after).length();
        // A changed first letter makes another word, as in reader and leader.
        boolean anotherWord = one.length() == 1
                && other.length() == 1
                && LETTER.matchesAllOf(one + other)
                && (lettersBefore == 0 || (lettersAfter == 0 && SERIAL.matchesAllOf(one + other)));
        return !anotherWord && lettersBefore + longer + lettersAfter > MAX_CODE;
    }
}
