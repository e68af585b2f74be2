package dev.toolgate.stdio;

import dev.toolgate.mcp.ByteAccumulator;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Reads the lines of a pipe. Some programs end a line at a bare carriage return, and would find a second message
 * inside one that was judged. JSON allows that byte only as white space, so it is read as a space.
 */
final class Lines {
    /** The longest line that is taken from a server. */
    static final int MAX_FROM_SERVER =
            (int) Math.min(512 << 20, Runtime.getRuntime().maxMemory() / 4);

    private final InputStream in;
    private final byte[] buffer = new byte[64 * 1024];
    private int start;
    private int end;
    private boolean inLine;

    Lines(InputStream in) {
        this.in = in;
    }

    /** The next line that is not blank, or null at the end. One over the limit is cut, somewhere past the limit. */
    byte @Nullable [] next(long limit) throws IOException {
        while (inLine) {
            piece();
        }
        while (fill()) {
            byte[] line = piece();
            if (inLine) {
                ByteAccumulator whole = new ByteAccumulator();
                whole.add(line, 0, line.length);
                while (inLine && whole.size() <= limit) {
                    byte[] more = piece();
                    whole.add(more, 0, more.length);
                }
                line = whole.take();
            }
            if (line.length > limit || !isBlank(line)) {
                return line;
            }
        }
        return null;
    }

    /** The whole of the line that {@link #next} has just cut, to be read once. */
    InputStream whole(byte[] beginning) {
        return new InputStream() {
            private InputStream part = new ByteArrayInputStream(beginning);

            @Override
            public int read() throws IOException {
                return current().read();
            }

            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                return current().read(into, offset, length);
            }

            private InputStream current() throws IOException {
                while (part.available() == 0 && inLine) {
                    part = new ByteArrayInputStream(piece());
                }
                return part;
            }
        };
    }

    /** Writes one line. A short one goes in one write, so that its reader wakes once. */
    static void write(OutputStream out, byte[] line) throws IOException {
        out.write(line);
        out.write('\n');
        out.flush();
    }

    /** Turns valid JSON into one line, in place. */
    static void flatten(byte[] json) {
        for (int i = 0; i < json.length; i++) {
            if (json[i] == '\n' || json[i] == '\r') {
                json[i] = ' ';
            }
        }
    }

    /** What the buffer has of the current line. */
    private byte[] piece() throws IOException {
        boolean more = fill();
        int stop = start;
        while (stop < end && buffer[stop] != '\n') {
            stop++;
        }
        inLine = more && stop == end;
        boolean crlf = stop < end && stop > start && buffer[stop - 1] == '\r';
        byte[] piece = Arrays.copyOfRange(buffer, start, crlf ? stop - 1 : stop);
        start = Math.min(stop + 1, end);
        flatten(piece);
        return piece;
    }

    private boolean fill() throws IOException {
        if (start == end) {
            start = 0;
            end = Math.max(in.read(buffer), 0);
        }
        return start < end;
    }

    private static boolean isBlank(byte[] line) {
        for (byte b : line) {
            if (b != ' ' && b != '\t') {
                return false;
            }
        }
        return true;
    }
}
