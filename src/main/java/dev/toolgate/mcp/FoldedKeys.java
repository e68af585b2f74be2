package dev.toolgate.mcp;

import java.util.Arrays;

/**
 * The keys of one object as the loosest servers see them: Go's standard parser ignores case, and some versions of its
 * SDK stop at a NUL.
 *
 * <p>A key is kept as a 64-bit fingerprint, since keys can be long. A collision can only make a call
 * ambiguous, so forging one gains nothing.
 */
final class FoldedKeys {
    static final long METHOD = fingerprint("method");
    private static final long PARAMS = fingerprint("params");
    private static final long NAME = fingerprint("name");

    private long[] fingerprints = new long[4];
    private int count;
    private boolean suspect;

    /** Returns the key's fingerprint. */
    long add(String key) {
        long fingerprint = fingerprint(key);
        suspect |= (fingerprint == METHOD && !key.equals("method"))
                || (fingerprint == PARAMS && !key.equals("params"))
                || (fingerprint == NAME && !key.equals("name"));
        if (count == BodyLimits.MAX_COMPARED_KEYS) {
            suspect = true;
            return fingerprint;
        }
        if (count == fingerprints.length) {
            fingerprints = Arrays.copyOf(fingerprints, count + count / 2);
        }
        fingerprints[count++] = fingerprint;
        return fingerprint;
    }

    /** Whether two keys fold alike, one folds to a key of the protocol without being spelt so, or there are too many. */
    boolean areAmbiguous() {
        Arrays.sort(fingerprints, 0, count);
        for (int i = 1; i < count; i++) {
            if (fingerprints[i] == fingerprints[i - 1]) {
                return true;
            }
        }
        return suspect;
    }

    static long fingerprint(String key) {
        long hash = 1;
        for (int i = 0; i < key.length() && key.charAt(i) != 0; ) {
            int codePoint = key.codePointAt(i);
            i += Character.charCount(codePoint);
            hash = (hash + Character.toLowerCase(Character.toUpperCase(codePoint))) * 0x9e3779b97f4a7c15L;
            hash ^= hash >>> 32;
        }
        return hash;
    }
}
