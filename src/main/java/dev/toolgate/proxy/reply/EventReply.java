package dev.toolgate.proxy.reply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.ByteAccumulator;
import dev.toolgate.mcp.EventSplitter;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.ServerEvent;
import dev.toolgate.mcp.StreamDecompressor;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.input.Request;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.zip.ZipException;
import org.jspecify.annotations.Nullable;

/** An event stream. What has been passed on always ends between two events, so another can be put in. */
final class EventReply implements ReplyFilterHandler.Reader {
    private static final int FLUSH_AFTER = 64 * 1024;
    private static final int SLICE = 8192;

    private final ReplyFilterHandler reply;
    private final ReplyGate gate;
    private final EventSplitter splitter = new EventSplitter();
    private final ByteAccumulator ready = new ByteAccumulator();
    private final @Nullable StreamDecompressor decompressor;
    private Runnable endSession = () -> {};
    private boolean ended;

    EventReply(ReplyFilterHandler reply, ReplyGate gate, HttpResponse head, ReplyFormat format) {
        this.reply = reply;
        this.gate = gate;
        decompressor = format.codings().isEmpty()
                ? null
                : new StreamDecompressor(format.codings().get(0));
        if (reply.passes()) {
            GuardedHeaders.markFiltered(head.headers());
        }
    }

    @Override
    public void add(byte[] part) throws UnfilterableException {
        if (decompressor == null) {
            split(part);
            return;
        }
        decompressor.feed(ByteBuffer.wrap(part));
        byte[] slice = new byte[SLICE];
        try {
            for (int count; !reply.isClosed() && (count = decompressor.read(slice, 0, SLICE)) > 0; ) {
                split(Arrays.copyOf(slice, count));
            }
        } catch (ZipException e) {
            throw ReplyFormat.undecodable();
        }
    }

    private void split(byte[] part) {
        if (!reply.isClosed()) {
            splitter.add(part, this::take);
            reply.hold(reply.isClosed() ? 0 : splitter.held());
        }
    }

    private void take(byte[] piece) {
        reply.hold(piece.length > reply.limit() ? piece.length : 0);
        if (!reply.isClosed()) {
            reply.queue().add(piece.length, piece.length > Enforcer.MAX_PARSED_INLINE, () -> screen(piece));
        }
    }

    private CompletableFuture<Runnable> screen(byte[] piece) {
        ServerEvent event = new ServerEvent(piece);
        byte[] data = event.data();
        if (data.length == 0) {
            return CompletableFuture.completedFuture(() -> pass(piece));
        }
        boolean namesEndpoint = gate.request().method().equals("GET") && event.namesEndpoint();
        return gate.screen(() -> data).thenApply(outcome -> {
            byte[] shown = outcome instanceof ReplyGate.Outcome.Replace replace ? event.with(replace.message()) : piece;
            return () -> {
                if (namesEndpoint) {
                    follow(new String(data, UTF_8).strip());
                }
                if (reply.settle(outcome)) {
                    pass(shown);
                }
            };
        });
    }

    private void follow(String endpoint) {
        try {
            Request post = gate.follow(endpoint);
            endSession.run();
            if (reply.passes()) {
                endSession = reply.caller().loop().sessions().open(reply.caller(), post, this::putIn);
            }
        } catch (UnfilterableException e) {
            reply.giveUp(e);
        }
    }

    private void putIn(byte[] message) {
        if (reply.passes() && !ended) {
            pass(ServerEvent.carrying(message));
            reply.readComplete();
        }
    }

    private void pass(byte[] piece) {
        if (reply.passes()) {
            ready.add(piece, 0, piece.length);
            if (ready.size() >= FLUSH_AFTER) {
                reply.readComplete();
            }
        }
    }

    @Override
    public void flush() {
        if (ready.size() > 0 && reply.passes()) {
            reply.next().content(new DefaultHttpContent(Unpooled.wrappedBuffer(ready.take())));
        }
    }

    @Override
    public void end(HttpHeaders trailers) {
        ended = true;
        take(splitter.rest());
        reply.queue().add(() -> {
            if (reply.passes()) {
                reply.next().content(new DefaultLastHttpContent(Unpooled.wrappedBuffer(ready.take()), trailers));
            }
        });
    }

    @Override
    public void close() {
        endSession.run();
        if (decompressor != null) {
            decompressor.close();
        }
    }
}
