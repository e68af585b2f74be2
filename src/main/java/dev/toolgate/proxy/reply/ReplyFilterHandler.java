package dev.toolgate.proxy.reply;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.net.Headers;
import dev.toolgate.proxy.client.MeteredCaller;
import dev.toolgate.proxy.limit.Flow;
import dev.toolgate.proxy.wire.HeaderView;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpResponse;

/**
 * Stands between an origin's reply and its way to the caller, and has each message in it screened. If it only watches,
 * the reply goes on untouched and a copy is read.
 */
public final class ReplyFilterHandler implements HttpStream.Listener {
    private final MeteredCaller caller;
    private final ReplyGate gate;
    private final HttpStream.Listener next;
    private final ReplyPump pump;

    /** Whether the body reaches the caller only through the pump. */
    private boolean diverted;

    private boolean reading;

    public ReplyFilterHandler(
            MeteredCaller caller, ReplyGate gate, boolean filters, HttpStream.Listener next, Flow download) {
        this.caller = caller;
        this.gate = gate;
        this.next = next;
        this.pump = new ReplyPump(caller, gate, filters, next, download);
    }

    @Override
    public void head(HttpMessage message, boolean end) {
        HttpResponse head = (HttpResponse) message;
        int status = head.status().code();
        Headers headers = new HeaderView(head.headers());
        boolean passesNow = true;
        try {
            if (status >= 200 && gate.begin(status, headers) && !end) {
                passesNow = startReading(head, ReplyFormat.of(headers, expected(status)));
            }
        } catch (UnfilterableException e) {
            diverted = pump.filters();
            passesNow = !diverted;
            pump.giveUp(ReplyGate.failure(e));
        }
        if (passesNow) {
            next.head(head, end);
        }
    }

    private ReplyFormat.Framing expected(int status) {
        if (status == 200 && gate.request().opensStream()) {
            return ReplyFormat.Framing.EVENTS;
        }
        return gate.expectsResult() || gate.searchesFailure() ? ReplyFormat.Framing.JSON : ReplyFormat.Framing.OTHER;
    }

    /** Says whether the head can go on ahead of the body. */
    private boolean startReading(HttpResponse head, ReplyFormat format) {
        if (format.framing() == ReplyFormat.Framing.OTHER) {
            return true;
        }
        reading = true;
        long limit = caller.loop().settings().maxBodySize();
        diverted = pump.filters();
        if (format.framing() == ReplyFormat.Framing.JSON) {
            pump.start(new JsonReply(pump, gate, head, format, limit), false);
            return !diverted;
        }
        pump.start(new EventReply(pump, gate, caller, format, limit), true);
        if (diverted) {
            GuardedHeaders.markFiltered(head.headers());
        }
        return true;
    }

    @Override
    public void content(HttpContent content) {

        pump.add(content);
        if (diverted) {
            content.release();
        } else {
            next.content(content);
        }
    }

    @Override
    public void readComplete() {
        pump.flush();
    }

    @Override
    public void writabilityChanged() {
        next.writabilityChanged();
    }

    @Override
    public void onError(RejectedException cause) {
        if (diverted) {
            pump.originFailed(cause);
        } else {
            next.onError(cause);
        }
    }

    /** Whether the head showed a body that is to be screened. */
    public boolean readsBody() {
        return reading;
    }

    public void close() {
        pump.close();
    }
}
