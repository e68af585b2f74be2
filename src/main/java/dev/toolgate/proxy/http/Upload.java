package dev.toolgate.proxy.http;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.proxy.limit.Backpressure;
import dev.toolgate.proxy.wire.OriginStream;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.LastHttpContent;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The request's half of a {@link Forwarding}: what was held goes first, and the rest streams behind it. A small
 * request is kept for as long as it may have to be sent again.
 */
final class Upload {
    private static final int MAX_KEPT = 1024 * 1024;

    private final PendingRequest call;
    private final List<HeaderChange> changes;
    private final @Nullable Body replacement;
    private @Nullable Sink sink;
    private boolean kept = true;
    private boolean ended;

    private record Sink(OriginStream stream, Backpressure backpressure) {}

    /** @param replacement is sent in place of the body that is held, unless it is null */
    Upload(PendingRequest call, List<HeaderChange> changes, @Nullable Body replacement) {
        this.replacement = replacement;
        this.call = call;
        this.changes = changes;
    }

    /** @param keep whether the request may have to be sent again */
    void start(OriginStream origin, HttpRequest head, boolean keep, Consumer<RejectedException> refused) {
        Channel source = call.stream().channel();
        Sink started = new Sink(
                origin,
                new Backpressure(
                        source,
                        call.stream().window(),
                        origin.channel(),
                        call.caller().quota(),
                        refused));
        sink = started;
        ended = replacement == null ? call.bodiless() : replacement.size() == 0;
        origin.send(head, ended);
        if (!ended && replacement != null) {
            write(started, new DefaultLastHttpContent(Unpooled.wrappedBuffer(replacement.bytes())));
        } else if (!ended) {
            call.body().parts().forEach(part -> write(started, part));
        }
        if (!keep || call.body().size() > MAX_KEPT) {
            forget();
        }
        flush();
        if (!started.backpressure().paused() && !ended) {
            source.config().setAutoRead(true);
        }
    }

    /** Takes over the content. */
    void add(HttpContent content) throws RejectedException {
        try {
            if (sink == null) {
                call.hold(content, false);
                return;
            }
            if (!kept
                    || call.body().received() + content.content().readableBytes() > MAX_KEPT
                    || !call.body().tryAdd(content)) {
                forget();
            }
            write(sink, content.retain());
        } finally {
            content.release();
        }
    }

    private void write(Sink to, HttpContent content) {
        if (content instanceof LastHttpContent last) {
            Requests.stripTrailers(last.trailingHeaders(), call.head(), changes);
            ended = true;
        }
        int bytes = content.content().readableBytes();
        to.backpressure().wrote(bytes, to.stream().send(content));
    }

    void flush() {
        if (sink != null) {
            sink.backpressure().flush();
        }
    }

    void originWritabilityChanged() {
        if (sink != null) {
            sink.backpressure().sinkWritabilityChanged();
        }
    }

    /** Whether the whole request has been written to the origin's stream. */
    boolean ended() {
        return ended;
    }

    /** Gives up the chance to send the request again. */
    void forget() {
        kept = false;
        call.body().release();
    }

    /** Goes back to holding what arrives, if all that arrived so far is still held. */
    boolean rewind() {
        if (kept) {
            sink = null;
            ended = false;
        }
        return kept;
    }
}
