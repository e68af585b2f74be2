package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.ByteAccumulator;
import dev.toolgate.mcp.ReplyFormat;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponse;

/** A JSON body. Its head waits too, as only the body shows what the head must say. */
final class JsonReply implements ReplyFilterHandler.Reader {
    private final ReplyFilterHandler reply;
    private final ReplyGate gate;
    private final HttpResponse head;
    private final ReplyFormat format;
    private final ByteAccumulator held = new ByteAccumulator();

    JsonReply(ReplyFilterHandler reply, ReplyGate gate, HttpResponse head, ReplyFormat format) {
        this.reply = reply;
        this.gate = gate;
        this.head = head;
        this.format = format;
    }

    @Override
    public void add(byte[] part) {
        held.add(part, 0, part.length);
        reply.hold(held.size());
    }

    @Override
    public void end(HttpHeaders trailers) {
        byte[] body = held.take();
        reply.queue()
                .add(
                        body.length,
                        body.length > Enforcer.MAX_PARSED_INLINE
                                || !format.codings().isEmpty(),
                        () -> gate.screen(() -> format.decode(body, reply.limit()))
                                .thenApply(outcome -> () -> pass(outcome, body, trailers)));
    }

    private void pass(ReplyGate.Outcome outcome, byte[] body, HttpHeaders trailers) {
        if (!reply.settle(outcome)) {
            return;
        }
        byte[] shown = outcome instanceof ReplyGate.Outcome.Replace replace ? replace.message() : null;
        if (shown != null) {
            GuardedHeaders.markFiltered(head.headers());
            head.headers().setInt(HttpHeaderNames.CONTENT_LENGTH, shown.length);
        }
        reply.next().head(head, false);
        reply.next()
                .content(
                        shown == null
                                ? new DefaultLastHttpContent(Unpooled.wrappedBuffer(body), trailers)
                                : new DefaultLastHttpContent(Unpooled.wrappedBuffer(shown)));
    }
}
