package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.ByteStreams;
import java.io.IOException;
import java.io.InputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.zip.GZIPInputStream;
import org.jspecify.annotations.Nullable;

/** One file of a log, read a line at a time in constant memory. A BOM and CRLF, which a copy may add, are passed over. */
final class LogFile {
    private static final int BUFFER = 256 << 10;

    final Path path;

    /** The current line is {@code bytes[from..to)}, without its line end. One that is longer than the buffer comes in pieces. */
    final byte[] bytes = new byte[BUFFER];

    int from;
    int to;
    long number;
    boolean hasLineEnd;

    private final InputStream in;
    private int next;
    private int filled;

    /** Reads only the first {@code size} bytes, as a gateway may be adding more. It does not close the channel. */
    LogFile(Path path, FileChannel channel, long size) throws IOException {
        this.path = path;
        InputStream raw = ByteStreams.limit(Channels.newInputStream(channel.position(0)), size);
        try {
            in = LogFiles.name(path).endsWith(".gz") ? new GZIPInputStream(raw, BUFFER) : raw;
        } catch (IOException e) {
            throw new IOException(path + " is not a whole gzip file", e);
        }
        fill();
        next = new String(bytes, 0, Math.min(3, filled), UTF_8).equals("\uFEFF") ? 3 : 0;
    }

    boolean nextLine() throws IOException {
        int end = lineEnd();
        if (end == filled) {
            fill();
            end = lineEnd();
        }
        if (next == filled) {
            return false;
        }
        hasLineEnd = end < filled;
        from = next;
        to = end > from && bytes[end - 1] == '\r' ? end - 1 : end;
        next = hasLineEnd ? end + 1 : end;
        number++;
        return true;
    }

    @Nullable
    ChainFields fields() {
        return ChainFields.of(bytes, from, to);
    }

    String text() {
        return new String(bytes, from, to - from, UTF_8);
    }

    private int lineEnd() {
        int at = next;
        while (at < filled && bytes[at] != '\n') {
            at++;
        }
        return at;
    }

    private void fill() throws IOException {
        System.arraycopy(bytes, next, bytes, 0, filled - next);
        filled -= next;
        next = 0;
        try {
            filled += in.readNBytes(bytes, filled, BUFFER - filled);
        } catch (IOException e) {
            throw new IOException(path + " cannot be read: " + e.getMessage(), e);
        }
    }
}
