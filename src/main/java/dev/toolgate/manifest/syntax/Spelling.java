package dev.toolgate.manifest.syntax;

import com.google.common.base.Ascii;
import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Finds the word that was probably meant. */
public final class Spelling {
    private static final int SHORT_WORD = 6;

    private Spelling() {}

    /** The closest of {@code words} within one edit (two for a long word), or null. */
    public static @Nullable String nearest(String written, Collection<String> words) {
        String nearest = null;
        int least = Integer.MAX_VALUE;
        for (String word : words) {
            int allowed = word.length() <= SHORT_WORD ? 1 : 2;
            if (Math.abs(written.length() - word.length()) <= allowed) {
                int distance = distance(Ascii.toLowerCase(written), Ascii.toLowerCase(word));
                if (distance <= allowed && distance < least) {
                    nearest = word;
                    least = distance;
                }
            }
        }
        return nearest;
    }

    public static boolean resembles(String written, String word) {
        return nearest(written, List.of(word)) != null;
    }

    /** The end of an error message: the likely word, else all of them. */
    public static String hint(String written, Collection<String> words) {
        String nearest = nearest(written, words);
        return nearest != null ? "did you mean " + nearest + "?" : "expected one of " + String.join(", ", words);
    }

    /** Edit distance, in which swapping two neighbours is one edit. */
    private static int distance(String a, String b) {
        int[][] edits = new int[a.length() + 1][b.length() + 1];
        for (int i = 0; i <= a.length(); i++) {
            for (int j = 0; j <= b.length(); j++) {
                if (i == 0 || j == 0) {
                    edits[i][j] = i + j;
                    continue;
                }
                int replace = edits[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
                edits[i][j] = Math.min(replace, Math.min(edits[i - 1][j], edits[i][j - 1]) + 1);
                if (i > 1 && j > 1 && a.charAt(i - 1) == b.charAt(j - 2) && a.charAt(i - 2) == b.charAt(j - 1)) {
                    edits[i][j] = Math.min(edits[i][j], edits[i - 2][j - 2] + 1);
                }
            }
        }
        return edits[a.length()][b.length()];
    }
}
