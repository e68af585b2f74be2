package dev.toolgate.mcp;

import java.io.IOException;
import java.io.Reader;

/**
 * Leaves out the middle of a very long run of digits, since Jackson holds a number whole even to skip it. What is left
 * of the run is longer than any key or string that is kept, so the result does not change.
 */
final class ShortDigitRuns extends Reader {
    /** One more than the longest key, plus four digits that may belong to a Unicode escape. */
    private static final int KEPT = BodyLimits.MAX_KEY_LENGTH + 5;

    private final Reader source;
    private long run;

    ShortDigitRuns(Reader source) {
        this.source = source;
    }

    @Override
    public int read(char[] target, int offset, int length) throws IOException {
        while (true) {
            int count = source.read(target, offset, length);
            if (count <= 0 || !areDigits(target, offset, count)) {
                run = 0;
                return count;
            }
            if (run < KEPT) {
                run += count;
                return count;
            }
        }
    }

    private static boolean areDigits(char[] chars, int offset, int count) {
        for (int i = offset; i < offset + count; i++) {
            if (chars[i] < '0' || chars[i] > '9') {
                return false;
            }
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        source.close();
    }
}
