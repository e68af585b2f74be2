package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.ByteAccumulator;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.UnfilterableException;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A body that is one message. Its head waits too, as only the body shows what the head must say. */
final class JsonReply implements ReplyReader {
    private final ReplyPump pump;
    private final ReplyGate gate;
    private final HttpResponse head;
    private final ReplyFormat format;
    private final long limit;
    private final ByteAccumulator parts = new ByteAccumulator();
    private long held;

    /** Set from the end of the body until its one step is taken. */
    private @Nullable HttpHeaders trailers;

    JsonReply(ReplyPump pump, ReplyGate gate, HttpResponse head, ReplyFormat format, long limit) {
        this.pump = pump;
        this.gate = gate;
        this.head = head;
        this.format = format;
        this.limit = limit;
    }

    @Override
    public void add(byte[] part) {
        parts.add(part, 0, part.length);
        held += part.length;
    }

    @Override
    public void end(HttpHeaders trailers) {
        this.trailers = trailers;
    }

    @Override
    public long held() {
        return held;
    }

    @Override
    public @Nullable Step next() throws UnfilterableException {
        if (held > limit) {
            throw ReplyFormat.tooLarge(limit);
        }
        HttpHeaders last = trailers;
        if (last == null) {
            return null;
        }
        trailers = null;
        if (held > Enforcer.MAX_PARSED_INLINE) {
            return new Step(format.codings().isEmpty() ? held : Long.MAX_VALUE, () -> screen(parts.take(), last));
        }
        byte[] body = parts.take();
        long size = format.decodedSize(body, Enforcer.MAX_PARSED_INLINE);
        return new Step(size > Enforcer.MAX_PARSED_INLINE ? Long.MAX_VALUE : size, () -> screen(body, last));
    }

    private CompletableFuture<Sequel> screen(byte[] body, HttpHeaders last) throws RejectedException {
        long size = format.decodedSize(body, limit);
        if (!format.codings().isEmpty() && size <= limit) {
            pump.reserveForStep(size);
        }
        return gate.screen(() -> format.decode(body, size, limit))
                .thenApply(outcome -> () -> pass(outcome, body, last));
    }

    private void pass(ReplyGate.Outcome outcome, byte[] body, HttpHeaders last) {
        held = 0;
        if (!pump.passes(outcome)) {
            return;
        }
        if (outcome instanceof ReplyGate.Outcome.Replace replace) {
            GuardedHeaders.markFiltered(head.headers());
            head.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, replace.message().length);
            pump.send(head, new DefaultLastHttpContent(Unpooled.wrappedBuffer(replace.message())));
        } else {
            pump.send(head, new DefaultLastHttpContent(Unpooled.wrappedBuffer(body), last));
        }
    }
}
