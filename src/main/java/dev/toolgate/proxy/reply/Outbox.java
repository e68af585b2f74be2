package dev.toolgate.proxy.reply;

import io.netty.buffer.ByteBuf;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.HttpContent;
import java.util.ArrayDeque;
import java.util.Queue;

/** What has been screened and waits for the caller. It goes in slices, as encrypting much at once holds up the loop. */
final class Outbox {
    private static final int SLICE = 64 * 1024;

    /** What a part costs besides its bytes. */
    private static final int OVERHEAD = 128;

    /** They wrap arrays, so there is nothing to release. */
    private final Queue<HttpContent> parts = new ArrayDeque<>(2);

    private long held;

    void add(HttpContent part) {
        parts.add(part);
        held += part.content().capacity() + OVERHEAD;
    }

    boolean isEmpty() {
        return parts.isEmpty();
    }

    HttpContent take() {
        ByteBuf first = parts.element().content();
        if (first.readableBytes() > SLICE) {
            return new DefaultHttpContent(first.readRetainedSlice(SLICE));
        }
        held -= first.capacity() + OVERHEAD;
        return parts.remove();
    }

    long held() {
        return held;
    }

    void clear() {
        parts.clear();
        held = 0;
    }
}
