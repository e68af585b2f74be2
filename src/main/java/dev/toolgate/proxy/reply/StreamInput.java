package dev.toolgate.proxy.reply;

import dev.toolgate.mcp.Coding;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.StreamDecompressor;
import dev.toolgate.mcp.UnfilterableException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** The part of a stream that has arrived and is not yet read. It is decoded only as it is asked for. */
final class StreamInput implements AutoCloseable {
    private static final int SLICE = 8192;

    /** What a part costs besides its bytes. */
    private static final int OVERHEAD = 32;

    /** zlib's window and tables, and one slice. */
    private static final int DECOMPRESSOR = 48 * 1024;

    private final Queue<byte[]> parts = new ArrayDeque<>(2);
    private final @Nullable StreamDecompressor decompressor;
    private boolean decompressing;
    private long held;

    /** There is at most one coding. */
    StreamInput(List<Coding> codings) {
        decompressor = codings.isEmpty() ? null : new StreamDecompressor(codings.get(0));
        held = codings.isEmpty() ? 0 : DECOMPRESSOR;
    }

    void add(byte[] part) {
        parts.add(part);
        held += part.length + OVERHEAD;
    }

    boolean isEmpty() {
        return parts.isEmpty();
    }

    /** The next decoded bytes, of which there may be none. */
    ByteBuffer take() throws UnfilterableException {
        if (decompressor == null) {
            return ByteBuffer.wrap(remove());
        }
        if (!decompressing) {
            decompressor.feed(ByteBuffer.wrap(parts.element()));
        }
        try {
            byte[] slice = new byte[SLICE];
            int count = decompressor.read(slice, 0, SLICE);
            decompressing = count > 0;
            if (!decompressing) {
                remove();
            }
            return ByteBuffer.wrap(slice, 0, count);
        } catch (ZipException e) {
            throw ReplyFormat.undecodable();
        }
    }

    private byte[] remove() {
        held -= parts.element().length + OVERHEAD;
        return parts.remove();
    }

    long held() {
        return held;
    }

    @Override
    public void close() {
        if (decompressor != null) {
            decompressor.close();
        }
    }
}
