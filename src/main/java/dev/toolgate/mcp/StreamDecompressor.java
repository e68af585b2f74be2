package dev.toolgate.mcp;

import com.google.common.base.Preconditions;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import java.util.zip.ZipException;

/**
 * Undoes one content coding. The caller {@link #feed}s it input and {@link #read}s the output in slices, and may pause
 * after any of them.
 *
 * <p>It fails unless every byte of the input belongs to the coding. The JDK's streams end quietly at whatever follows
 * the data they understand, so a server with another decoder could find a call there that the gateway never saw.
 */
public final class StreamDecompressor implements AutoCloseable {
    private static final int GZIP_MAGIC_AND_METHOD = 0x088b1f;
    private static final int RESERVED_FLAGS = 0xe0;
    private static final Part[] PARTS = Part.values();

    /** The parts of a gzip member, in order (RFC 1952, section 2.3). Inflater reads all of a zlib stream as DATA. */
    private enum Part {
        MAGIC(0, 3),
        FLAGS(0, 1),
        TIME_AND_SYSTEM(0, 6),
        EXTRA_LENGTH(0x04, 2),
        EXTRA(0x04, 0),
        NAME(0x08, 0),
        COMMENT(0x10, 0),
        HEADER_CRC(0x02, 2),
        DATA(0, 0),
        CHECKSUM(0, 4),
        LENGTH(0, 4),
        END(0, 0);

        /** The flag that says it is present; 0 if it always is. */
        final int flag;

        /** In bytes; 0 if it varies. */
        final int size;

        Part(int flag, int size) {
            this.flag = flag;
            this.size = size;
        }
    }

    private final boolean gzip;
    private final Inflater inflater;
    private final CRC32 checksum = new CRC32();
    private ByteBuffer input = ByteBuffer.allocate(0);
    private Part part;
    private int flags;
    private int extraLength;

    /** How many bytes of the part have been read, and their little-endian value. */
    private int count;

    private int value;

    public StreamDecompressor(Coding coding) {
        gzip = coding == Coding.GZIP;
        inflater = new Inflater(gzip);
        part = gzip ? Part.MAGIC : Part.DATA;
    }

    /** Takes the next input, without copying it. {@link #read} must have used up the last. */
    public void feed(ByteBuffer bytes) {
        Preconditions.checkState(!input.hasRemaining(), "the last input is not used up");
        input = bytes;
    }

    /** Decodes up to {@code length} bytes, and returns how many. Zero means that the input is used up. */
    public int read(byte[] target, int offset, int length) throws ZipException {
        Preconditions.checkArgument(length > 0, "no room for output");
        do {
            if (part == Part.DATA) {
                int decoded = inflate(target, offset, length);
                if (decoded > 0) {
                    return decoded;
                }
            } else if (input.hasRemaining()) {
                readFraming(input.get() & 0xff);
            }
        } while (input.hasRemaining());
        return 0;
    }

    /** Whether the input so far is whole, trailer included. Ask once {@link #read} has returned zero. */
    public boolean isComplete() {
        return part == Part.END;
    }

    @Override
    public void close() {
        inflater.end();
    }

    private int inflate(byte[] target, int offset, int length) throws ZipException {
        try {
            inflater.setInput(input);
            int decoded = inflater.inflate(target, offset, length);
            require(!inflater.needsDictionary(), "needs a dictionary");
            checksum.update(target, offset, decoded);
            if (inflater.finished()) {
                part = gzip ? Part.CHECKSUM : Part.END;
            }
            return decoded;
        } catch (DataFormatException e) {
            throw new ZipException(e.getMessage());
        }
    }

    private void readFraming(int next) throws ZipException {
        if (part == Part.END) {
            // A gzip body is a series of members, which servers join; a zlib body has just one.
            require(gzip, "data after the end");
            inflater.reset();
            checksum.reset();
            part = Part.MAGIC;
        }
        value |= next << (Byte.SIZE * count++);
        boolean endsPart = switch (part) {
            case NAME, COMMENT -> next == 0;
            case EXTRA -> count == extraLength;
            default -> count == part.size;
        };
        if (endsPart) {
            endPart();
        }
    }

    @SuppressWarnings("EnumOrdinal") // The parts are declared in the order of the format.
    private void endPart() throws ZipException {
        switch (part) {
            case MAGIC -> require(value == GZIP_MAGIC_AND_METHOD, "not gzip");
            case FLAGS -> {
                require((value & RESERVED_FLAGS) == 0, "unknown flags");
                flags = value;
            }
            case EXTRA_LENGTH -> extraLength = value;
            case CHECKSUM -> require(value == (int) checksum.getValue(), "wrong checksum");
            case LENGTH -> require(value == (int) inflater.getBytesWritten(), "wrong length");
            default -> {}
        }
        count = 0;
        value = 0;
        do {
            part = PARTS[part.ordinal() + 1];
        } while ((flags & part.flag) != part.flag || (part == Part.EXTRA && extraLength == 0));
    }

    private static void require(boolean condition, String fault) throws ZipException {
        if (!condition) {
            throw new ZipException(fault);
        }
    }
}
