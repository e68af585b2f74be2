package dev.toolgate.mcp;

import com.google.common.collect.Lists;
import dev.toolgate.net.Body;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;

/** A body with its content codings undone as it is read. */
final class DecodedBody implements AutoCloseable {
    private final List<Decompressor> layers = new ArrayList<>();
    private final InputStream stream;

    DecodedBody(Body body, List<Coding> codings, long limit) {
        InputStream outer = body.open();
        for (Coding coding : codings) {
            Decompressor layer = new Decompressor(outer, coding, limit);
            layers.add(layer);
            outer = layer;
        }
        stream = outer;
    }

    InputStream stream() {
        return stream;
    }

    /** Reads whatever is left, to learn whether any layer comes to more than the limit. */
    boolean exceedsLimit() {
        return Lists.reverse(layers).stream().anyMatch(Decompressor::drainsPastLimit);
    }

    @Override
    public void close() {
        try {
            stream.close();
        } catch (IOException ignored) {
            // The reading is over, and a failure to close does not change it.
        }
    }
}
