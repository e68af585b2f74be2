package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.ListFilter;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import java.io.IOException;
import java.io.OutputStream;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The way from the server to the client: the calls that await an answer, and the {@link ReplyGate} of each. */
final class Replies implements ServerOutput.Listener {
    private static final int OK = 200;

    private record Call(Frame request, Permit permit, ReplyGate gate) {}

    private final OutputStream client;

    /** By the key of their id, oldest first. */
    private final ListMultimap<String, Call> open = Multimaps.synchronizedListMultimap(LinkedListMultimap.create());

    /** Its gate takes the messages that answer no open call, since a client may still take one for an answer. */
    private volatile @Nullable Call latest;

    private volatile @Nullable String version;

    Replies(OutputStream client) {
        this.client = client;
    }

    /** The version of the handshake: the one agreed, or until then the one offered. */
    @Nullable
    String version() {
        return version;
    }

    int openCalls() {
        return open.size();
    }

    /** To be called before the request is sent. */
    void expect(Frame.Id id, Frame frame, Request request, Permit permit) {
        Call call = new Call(frame, permit, permit.openReplyGate(request));
        call.gate().begin(OK, Headers.of());
        if (Frame.INITIALIZE.equals(frame.method)) {
            version = frame.handshakeVersion;
        }
        latest = call;
        open.put(id.key(), call);
    }

    /** Stops waiting for the answer to that call. */
    void forget(Frame.Id id) {
        Call call = take(id);
        if (call != null) {
            call.permit().finish(0);
        }
    }

    @Override
    public void message(Frame frame, byte[] line) throws IOException {
        Call answered = take(frame.responseId());
        if (answered != null && Frame.INITIALIZE.equals(answered.request().method)) {
            version = frame.handshakeVersion;
        }
        try {
            Call judge = answered == null ? latest : answered;
            ReplyGate.Outcome outcome = judge == null ? beforeAnyCall(line) : screen(judge, line);
            if (outcome instanceof ReplyGate.Outcome.Stop stop) {
                refuse(answered, stop.why());
                if (answered == null && judge != null) {
                    judge.gate().note(stop.why().decision());
                }
            } else {
                send(outcome instanceof ReplyGate.Outcome.Replace other ? other.message() : line);
            }
        } finally {
            if (answered != null) {
                answered.permit().finish(OK);
            }
        }
    }

    private static ReplyGate.Outcome screen(Call call, byte[] line) {
        return call.permit().replyMode() == ReplyMode.NONE && call.permit().isCurrent()
                ? new ReplyGate.Outcome.Pass()
                : call.gate().screen(() -> line).join();
    }

    /** There is no gate yet, and no list is due. */
    private static ReplyGate.Outcome beforeAnyCall(byte[] line) {
        try {
            if (ListFilter.scan(line).holdsList()) {
                throw new UnfilterableException("it came before any request");
            }
            return new ReplyGate.Outcome.Pass();
        } catch (UnfilterableException e) {
            return new ReplyGate.Outcome.Stop(ReplyGate.failure(e));
        }
    }

    @Override
    public void tooLarge(Frame frame) throws IOException {
        refuse(take(frame.responseId()), Verdict.Deny.failed(Reason.ORIGIN_FAILED, 502, ServerOutput.TOO_LARGE));
    }

    private void refuse(@Nullable Call call, Verdict.Deny why) throws IOException {
        String text = why.decision().explanation();
        if (call == null) {
            LoggerFactory.getLogger(Replies.class).warn("a message of the server was dropped: {}", text);
        } else {
            call.permit().recorder().record(call.permit().failure(why), OK);
            send(JsonRpc.error(requireNonNull(call.request().id).json(), "toolgate: " + text)
                    .getBytes(UTF_8));
        }
    }

    void send(byte[] line) throws IOException {
        synchronized (client) {
            Lines.write(client, line);
        }
    }

    @Override
    public void ended() {} // a call may still be being written, and its failure belongs in its record

    /** Records the calls that were never answered. */
    void finish() {
        synchronized (open) {
            open.values().forEach(call -> call.permit().finish(0));
            open.clear();
        }
    }

    private @Nullable Call take(Frame.@Nullable Id id) {
        if (id == null) {
            return null;
        }
        synchronized (open) {
            List<Call> calls = open.get(id.key());
            return calls.isEmpty() ? null : calls.remove(0);
        }
    }
}
