package dev.toolgate.mcp;

import com.google.common.primitives.Bytes;
import java.io.ByteArrayOutputStream;
import java.util.ArrayList;
import java.util.List;

/** Collects bytes in blocks, so that it never holds the spare capacity of an array that doubles. */
public final class ByteAccumulator {
    private static final int BLOCK = 32 * 1024;

    private final List<byte[]> blocks = new ArrayList<>();
    private ByteArrayOutputStream last = new ByteArrayOutputStream();
    private long size;

    public void add(byte[] bytes, int from, int to) {
        last.write(bytes, from, to - from);
        size += to - from;
        if (last.size() >= BLOCK) {
            closeBlock();
        }
    }

    public long size() {
        return size;
    }

    /** Removes and returns all the bytes. */
    public byte[] take() {
        closeBlock();
        byte[] all = Bytes.concat(blocks.toArray(byte[][]::new));
        blocks.clear();
        size = 0;
        return all;
    }

    private void closeBlock() {
        blocks.add(last.toByteArray());
        last = new ByteArrayOutputStream();
    }
}
