package dev.toolgate.expression;

import com.google.common.base.Ascii;
import com.google.common.collect.HashMultiset;
import com.google.common.collect.Lists;
import com.google.common.collect.Multiset;
import com.google.common.collect.Multisets;
import java.util.Collection;
import java.util.Comparator;

/**
 * An evaluation's failure, before it becomes an {@link ExpressionException}. The message is kept apart from the value,
 * which may be secret.
 */
final class Failure extends RuntimeException {
    private static final int MAX_QUOTED = 300;

    private final String problem;
    private final String evaluated;

    Failure(String problem) {
        this(problem, "");
    }

    Failure(String problem, String evaluated) {
        super(problem, null, false, false);
        this.problem = problem;
        this.evaluated = evaluated;
    }

    Failure at(String where) {
        return new Failure(where + ": " + problem, evaluated);
    }

    ExpressionException report(Place place) {
        boolean bare = place == Place.CREDENTIAL || evaluated.isEmpty();
        return new ExpressionException(bare ? problem : problem + ": " + oneLine(evaluated));
    }

    /** The error for source that does not compile. */
    static IllegalArgumentException invalid(int line, String problem) {
        return new IllegalArgumentException("line " + line + ": " + oneLine(problem));
    }

    /** The hint for an unknown name: suggests one with nearly the same letters, or else lists them all. */
    static String hint(String written, Collection<String> names) {
        return names.stream()
                .filter(name -> strayLetters(written, name) <= 2)
                .min(Comparator.comparingInt(name -> strayLetters(written, name)))
                .map(name -> "did you mean " + name + "?")
                .orElseGet(() -> "expected one of " + String.join(", ", names));
    }

    private static int strayLetters(String a, String b) {
        return a.length()
                + b.length()
                - 2 * Multisets.intersection(letters(a), letters(b)).size();
    }

    private static Multiset<Character> letters(String word) {
        return HashMultiset.create(Lists.charactersOf(Ascii.toLowerCase(word)));
    }

    private static String oneLine(String text) {
        return GoText.printable(Ascii.truncate(text, MAX_QUOTED, "..."));
    }
}
