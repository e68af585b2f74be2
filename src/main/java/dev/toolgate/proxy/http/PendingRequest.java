package dev.toolgate.proxy.http;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpRequest;

/**
 * A request whose head has been read. It holds one of its caller's streams until it is released.
 *
 * @param head as it is judged: see {@link Requests}
 * @param headWeight the memory that the caller is charged for the head
 * @param bodiless whether the head was the whole request
 */
public record PendingRequest(
        ClientConnection caller,
        HttpStream stream,
        HttpRequest head,
        long headWeight,
        Request request,
        RequestBody body,
        boolean bodiless,
        DecisionRecorder recorder) {

    /** How much of a body that no rule needs is read while there is nowhere to send it yet. */
    private static final int READ_AHEAD = 64 * 1024;

    /** Copies content into the body. */
    void hold(HttpContent content, boolean wholeBodyWanted) throws RejectedException {
        body.add(content);
        if (!wholeBodyWanted && !body.complete() && body.received() > READ_AHEAD) {
            stream.channel().config().setAutoRead(false);
        }
    }

    PendingRequest answeredOn(HttpStream other) {
        return new PendingRequest(caller, other, head, headWeight, request, body, bodiless, recorder);
    }

    void release() {
        body.release();
        caller.quota().closeStream(headWeight);
    }
}
