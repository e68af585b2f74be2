package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import java.nio.ByteBuffer;

/** Adds the {@link ChainFields} to lines that are about to be written. For one thread. */
public final class ChainedLines {
    /** The most that a line grows by. */
    public static final int GROWTH = ChainFields.MAX_LENGTH;

    /** The closing brace and the line end, in whose place the fields go. */
    public static final int REPLACED = 2;

    private static final byte[] END = "\"}\n".getBytes(US_ASCII);

    private final Hashes hashes = new Hashes();
    private final byte[] hash;
    private long seq;

    ChainedLines(Link head) {
        seq = head.seq();
        hash = head.hash().getBytes(ISO_8859_1);
    }

    /** Puts the line, with its fields, in a buffer that has an array. */
    public void put(byte[] line, ByteBuffer into) {
        int from = into.position();
        into.put(line, 0, line.length - REPLACED)
                .put(ChainFields.SEQ)
                .put(Long.toString(++seq).getBytes(US_ASCII))
                .put(ChainFields.PREV)
                .put(hash)
                .put((byte) '"');
        hashes.add(into.array(), into.arrayOffset() + from, into.position() - from)
                .finish(hash, 0);
        into.put(ChainFields.HASH).put(hash).put(END);
    }

    Link head() {
        return new Link(seq, new String(hash, ISO_8859_1));
    }
}
