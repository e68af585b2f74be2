package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The three fields that end each line of a signed log: {@code seq}, {@code prev} and {@code hash}, which covers all before
 * it. With {@code prev} in it, a line can be checked alone, as it must be once rotation has removed its neighbours.
 */
record ChainFields(long seq, String prev, String hash) {
    static final byte[] SEQ = ",\"seq\":".getBytes(US_ASCII);
    static final byte[] PREV = ",\"prev\":\"".getBytes(US_ASCII);
    static final byte[] HASH = ",\"hash\":\"".getBytes(US_ASCII);

    /** From where the hashed text ends to the closing brace. */
    private static final int UNHASHED = HASH.length + Hashes.LENGTH + 2;

    private static final int AFTER_SEQ = PREV.length + Hashes.LENGTH + 1 + UNHASHED;
    private static final int MAX_DIGITS = 18;
    static final int MAX_LENGTH = SEQ.length + MAX_DIGITS + AFTER_SEQ;

    /** Null unless the line ends in these fields. {@code to} is before its line end. */
    static @Nullable ChainFields of(byte[] line, int from, int to) {
        int prev = to - AFTER_SEQ;
        int hash = to - UNHASHED;
        if (prev < from
                || !has(line, prev, PREV)
                || !has(line, hash, HASH)
                || line[to - 2] != '"'
                || line[to - 1] != '}') {
            return null;
        }
        long seq = 0;
        int at = prev;
        for (long unit = 1; at > from && prev - at < MAX_DIGITS && Character.isDigit(line[at - 1]); unit *= 10) {
            seq += unit * (line[--at] - '0');
        }
        return seq == 0 || at - SEQ.length < from || !has(line, at - SEQ.length, SEQ)
                ? null
                : new ChainFields(
                        seq,
                        new String(line, prev + PREV.length, Hashes.LENGTH, ISO_8859_1),
                        new String(line, hash + HASH.length, Hashes.LENGTH, ISO_8859_1));
    }

    /** Those of the file's last line. */
    static @Nullable ChainFields last(FileChannel file) throws IOException {
        ByteBuffer tail = ByteBuffer.allocate(MAX_LENGTH + 1);
        int length = file.read(tail, Math.max(0, file.size() - tail.capacity()));
        return of(tail.array(), 0, length - 1);
    }

    static @Nullable ChainFields last(Path file) throws IOException {
        try (FileChannel channel = FileChannel.open(file)) {
            return last(channel);
        } catch (NoSuchFileException e) {
            return null;
        }
    }

    /** Whether the line is still the one that was hashed. */
    boolean fit(byte[] line, int from, int to, Hashes hashes) {
        return hashes.add(line, from, to - from - UNHASHED).finish().equals(hash);
    }

    Link link() {
        return new Link(seq, hash);
    }

    private static boolean has(byte[] line, int at, byte[] text) {
        return Arrays.equals(line, at, at + text.length, text, 0, text.length);
    }
}
