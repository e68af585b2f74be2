package dev.toolgate.load;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.util.Random;
import java.util.zip.CRC32;

/** A body of any length that both ends can work out. Neighbouring pieces differ, so a swap changes the checksum. */
final class Payload {
    static final int MIB = 1 << 20;
    private static final int PIECE = 64 * 1024;
    private static final ByteBuf NOISE = noise();

    private final long size;
    private long position;

    Payload(long size) {
        this.size = size;
    }

    boolean hasNext() {
        return position < size;
    }

    ByteBuf next() {
        int length = (int) Math.min(PIECE, size - position);
        ByteBuf piece = NOISE.slice((int) (position / PIECE % PIECE), length);
        position += length;
        return piece;
    }

    static String digest(long size) {
        Digest digest = new Digest();
        for (Payload payload = new Payload(size); payload.hasNext(); ) {
            digest.add(payload.next());
        }
        return digest.toString();
    }

    private static ByteBuf noise() {
        byte[] bytes = new byte[2 * PIECE];
        new Random(1).nextBytes(bytes);
        return Unpooled.unreleasableBuffer(Unpooled.directBuffer(bytes.length).writeBytes(bytes));
    }

    /** The length and checksum of what has been read. */
    static final class Digest {
        private final CRC32 checksum = new CRC32();
        private long length;

        /** Says whether these bytes completed another MiB. */
        boolean add(ByteBuf bytes) {
            long before = length;
            length += bytes.readableBytes();
            checksum.update(bytes.nioBuffer());
            return length / MIB > before / MIB;
        }

        /** How long a slow reader pauses now: a little after each MiB, and a second after each 256. */
        long pauseMillis() {
            return length / MIB % 256 == 0 ? 1000 : 8;
        }

        @Override
        public String toString() {
            return length + ":" + checksum.getValue();
        }
    }
}
