package dev.toolgate.proxy.http;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Body;
import dev.toolgate.proxy.limit.Quota;
import dev.toolgate.proxy.wire.HeadWeight;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufAllocator;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.LastHttpContent;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The part of a request's body that the gateway holds, paid for from the caller's quota. Bytes are copied in:
 * keeping the network's own buffers would let a caller pin a large one with each tiny chunk.
 */
final class RequestBody implements Body {
    private static final int MIN_BLOCK = 1024;
    private static final int MAX_BLOCK = 256 * 1024;

    private final ByteBufAllocator allocator;
    private final Quota quota;
    private final long declaredSize;
    private final List<ByteBuf> blocks = new ArrayList<>(1);
    private long size;
    private long reserved;
    private boolean released;
    private @Nullable HttpHeaders trailers;

    /** @param declaredSize -1 when the head does not say */
    RequestBody(ByteBufAllocator allocator, Quota quota, long declaredSize) {
        this.allocator = allocator;
        this.quota = quota;
        this.declaredSize = declaredSize;
    }

    /** Copies the content, and leaves it as it was. */
    void add(HttpContent content) throws RejectedException {
        ByteBuf bytes = content.content();
        for (int at = bytes.readerIndex(); at < bytes.writerIndex(); ) {
            ByteBuf block = blockWithRoom(bytes.writerIndex() - at);
            int length = Math.min(block.writableBytes(), bytes.writerIndex() - at);
            block.writeBytes(bytes, at, length);
            at += length;
            size += length;
        }
        if (content instanceof LastHttpContent last) {
            if (!last.trailingHeaders().isEmpty()) {
                reserve(HeadWeight.of(last.trailingHeaders()));
            }
            trailers = last.trailingHeaders();
        }
    }

    /** As {@link #add}, but if the caller has no memory for it, the body is left empty. */
    boolean tryAdd(HttpContent content) {
        try {
            add(content);
            return true;
        } catch (RejectedException full) {
            synchronized (blocks) {
                size = 0;
                freeBlocks();
            }
            return false;
        }
    }

    private ByteBuf blockWithRoom(int wanted) throws RejectedException {
        if (blocks.isEmpty() || !blocks.get(blocks.size() - 1).isWritable()) {
            long likely = declaredSize > size ? declaredSize - size : Math.max(MIN_BLOCK, size + wanted);
            int capacity = (int) Math.min(likely, MAX_BLOCK);
            reserve(capacity);
            blocks.add(allocator.ioBuffer(capacity, capacity));
        }
        return blocks.get(blocks.size() - 1);
    }

    /** Charges the caller until the body is released. */
    void reserve(long bytes) throws RejectedException {
        quota.reserve(bytes);
        reserved += bytes;
    }

    boolean complete() {
        return trailers != null;
    }

    /** The size that the whole body has at least. */
    @Override
    public long size() {
        return Math.max(size, declaredSize);
    }

    /** How much of it has arrived. */
    long received() {
        return size;
    }

    /** A worker may be reading when the caller hangs up and the blocks are freed. Its next read then fails. */
    @Override
    public InputStream open() {
        return new InputStream() {
            private int block;
            private int offset;

            @Override
            public int read() throws IOException {
                byte[] one = new byte[1];
                return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
            }

            @Override
            public int read(byte[] target, int from, int length) throws IOException {
                synchronized (blocks) {
                    if (released) {
                        throw new IOException("the request was given up");
                    }
                    if (block < blocks.size() && offset == blocks.get(block).writerIndex()) {
                        block++;
                        offset = 0;
                    }
                    if (block == blocks.size()) {
                        return -1;
                    }
                    int count = Math.min(length, blocks.get(block).writerIndex() - offset);
                    blocks.get(block).getBytes(offset, target, from, count);
                    offset += count;
                    return count;
                }
            }
        };
    }

    /** What is held, as parts that the taker releases. */
    List<HttpContent> parts() {
        List<HttpContent> parts = new ArrayList<>(blocks.size() + 1);
        int ordinary = trailers == null ? blocks.size() : blocks.size() - 1;
        for (int i = 0; i < ordinary; i++) {
            parts.add(new DefaultHttpContent(blocks.get(i).retainedSlice()));
        }
        if (trailers != null) {
            ByteBuf last = blocks.isEmpty()
                    ? Unpooled.EMPTY_BUFFER
                    : blocks.get(ordinary).retainedSlice();
            parts.add(new DefaultLastHttpContent(last, trailers));
        }
        return parts;
    }

    void release() {
        synchronized (blocks) {
            released = true;
            freeBlocks();
        }
    }

    private void freeBlocks() {
        blocks.forEach(ByteBuf::release);
        blocks.clear();
        if (reserved > 0) {
            quota.release(reserved);
            reserved = 0;
        }
    }
}
