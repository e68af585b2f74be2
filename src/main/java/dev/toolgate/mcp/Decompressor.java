package dev.toolgate.mcp;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipException;

/**
 * Undoes one content coding, up to a limit, and fails unless every byte of the input belongs to it.
 *
 * <p>The JDK's streams end quietly at whatever follows the data they understand, so a server with another decoder could
 * find a call there that the gateway never saw.
 */
final class Decompressor extends InputStream {
    private static final int BUFFER_SIZE = 8192;

    // RFC 1952, section 2.3
    private static final int GZIP_MAGIC_AND_METHOD = 0x088b1f;
    private static final int HAS_HEADER_CRC = 0x02;
    private static final int HAS_EXTRA = 0x04;
    private static final int HAS_NAME = 0x08;
    private static final int HAS_COMMENT = 0x10;
    private static final int RESERVED_FLAGS = 0xe0;
    private static final int TIME_AND_SYSTEM_BYTES = 6;

    private final InputStream source;
    private final boolean gzip;
    private final long limit;
    private final Inflater inflater;
    private final CRC32 checksum = new CRC32();
    private final ByteBuffer input = ByteBuffer.allocate(BUFFER_SIZE).limit(0);
    private long produced;
    private boolean started;
    private boolean inMember;
    private boolean broken;

    Decompressor(InputStream source, Coding coding, long limit) {
        this.source = source;
        this.gzip = coding == Coding.GZIP;
        this.limit = limit;
        this.inflater = new Inflater(gzip);
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        require(!broken, "an earlier read failed");
        try {
            return length == 0 ? 0 : inflate(target, offset, length);
        } catch (IOException | DataFormatException e) {
            broken = true;
            throw new IOException(e);
        }
    }

    /** Reads to the end, the first fault or the limit, and says whether it was the limit. */
    boolean drainsPastLimit() {
        try {
            transferTo(OutputStream.nullOutputStream());
            return false;
        } catch (IOException e) {
            return produced > limit;
        }
    }

    @Override
    public void close() throws IOException {
        inflater.end();
        source.close();
    }

    private int inflate(byte[] target, int offset, int length) throws IOException, DataFormatException {
        while (inMember || startMember()) {
            inflater.setInput(input);
            int count = inflater.inflate(target, offset, length);
            produced += count;
            require(produced <= limit, "over the limit");
            checksum.update(target, offset, count);
            if (inflater.finished()) {
                endMember();
            } else if (count == 0) {
                require(!inflater.needsDictionary() && hasInput(), "cut short");
            }
            if (count > 0) {
                return count;
            }
        }
        return -1;
    }

    /** A gzip body is a series of members, which servers join; a zlib body has just one. */
    private boolean startMember() throws IOException {
        if (started && !hasInput()) {
            return false;
        }
        require(gzip || !started, "data after the end");
        if (gzip) {
            skipGzipHeader();
        }
        inflater.reset();
        checksum.reset();
        started = true;
        inMember = true;
        return true;
    }

    private void endMember() throws IOException {
        inMember = false;
        if (gzip) {
            require(littleEndian(4) == (int) checksum.getValue(), "wrong checksum");
            require(littleEndian(4) == (int) inflater.getBytesWritten(), "wrong length");
        }
    }

    private void skipGzipHeader() throws IOException {
        require(littleEndian(3) == GZIP_MAGIC_AND_METHOD, "not gzip");
        int flags = nextByte();
        require((flags & RESERVED_FLAGS) == 0, "unknown flags");
        skipBytes(TIME_AND_SYSTEM_BYTES);
        skipBytes((flags & HAS_EXTRA) == 0 ? 0 : littleEndian(2));
        for (int strings = Integer.bitCount(flags & (HAS_NAME | HAS_COMMENT)); strings > 0; ) {
            if (nextByte() == 0) {
                strings--;
            }
        }
        skipBytes((flags & HAS_HEADER_CRC) == 0 ? 0 : 2);
    }

    private void skipBytes(int count) throws IOException {
        for (int i = 0; i < count; i++) {
            nextByte();
        }
    }

    private int littleEndian(int bytes) throws IOException {
        int value = 0;
        for (int i = 0; i < bytes; i++) {
            value |= nextByte() << (Byte.SIZE * i);
        }
        return value;
    }

    private int nextByte() throws IOException {
        require(hasInput(), "cut short");
        return input.get() & 0xff;
    }

    private boolean hasInput() throws IOException {
        if (!input.hasRemaining()) {
            int count = source.read(input.array());
            input.clear().limit(Math.max(count, 0));
        }
        return input.hasRemaining();
    }

    private static void require(boolean condition, String fault) throws ZipException {
        if (!condition) {
            throw new ZipException(fault);
        }
    }
}
