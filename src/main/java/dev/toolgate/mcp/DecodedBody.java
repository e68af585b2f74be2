package dev.toolgate.mcp;

import com.google.common.collect.Lists;
import dev.toolgate.net.Body;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipException;

/** A body with its content codings undone as it is read. */
final class DecodedBody implements AutoCloseable {
    private final List<Layer> layers = new ArrayList<>();
    private final InputStream stream;

    DecodedBody(Body body, List<Coding> codings, long limit) {
        InputStream outer = body.open();
        for (Coding coding : codings) {
            Layer layer = new Layer(outer, coding, limit);
            layers.add(layer);
            outer = layer;
        }
        stream = outer;
    }

    InputStream stream() {
        return stream;
    }

    /** How many bytes have been decoded so far. There must be a coding. */
    long size() {
        return layers.get(layers.size() - 1).produced;
    }

    /** Reads whatever is left, to learn whether any layer comes to more than the limit. */
    boolean exceedsLimit() {
        return Lists.reverse(layers).stream().anyMatch(Layer::drainsPastLimit);
    }

    @Override
    public void close() {
        try {
            stream.close();
        } catch (IOException ignored) {
            // The reading is over, and a failure to close does not change it.
        }
    }

    /** One coding undone. It fails past the limit, or if its input is cut short, and keeps failing after that. */
    private static final class Layer extends InputStream {
        private final InputStream source;
        private final StreamDecompressor decoder;
        private final long limit;
        private final byte[] buffer = new byte[8192];
        private long produced;
        private boolean broken;

        Layer(InputStream source, Coding coding, long limit) {
            this.source = source;
            this.decoder = new StreamDecompressor(coding);
            this.limit = limit;
        }

        @Override
        public int read() throws IOException {
            byte[] one = new byte[1];
            return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
        }

        @Override
        public int read(byte[] target, int offset, int length) throws IOException {
            if (!broken) {
                broken = true; // in case decoding throws
                int count = length == 0 ? 0 : decode(target, offset, length);
                produced += Math.max(count, 0);
                broken = produced > limit || (count < 0 && !decoder.isComplete());
                if (!broken) {
                    return count;
                }
            }
            throw new ZipException("malformed, cut short or over the limit");
        }

        private int decode(byte[] target, int offset, int length) throws IOException {
            int count;
            while ((count = decoder.read(target, offset, length)) == 0) {
                int read = source.read(buffer);
                if (read < 0) {
                    return -1;
                }
                decoder.feed(ByteBuffer.wrap(buffer, 0, read));
            }
            return count;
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
            decoder.close();
            source.close();
        }
    }
}
