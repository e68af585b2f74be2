package dev.toolgate.enforce;

import static java.util.Objects.requireNonNull;

import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.decision.Amendment;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Has callouts judge one reply. A front holds the head, and as much of the body as {@link #bodyWanted} says, until it
 * hears the verdict. What it then sends goes through the {@link ReplyGate}, if there is one. For the caller's thread.
 */
public final class ReplyReview {
    /** A server often answers a call with a stream of one event. One that lasts longer cannot be held unnoticed. */
    private static final Duration EVENT_PATIENCE = Duration.ofSeconds(2);

    /** What acts on the verdict. */
    public interface Sink {
        /** Charges the caller for memory until the reply is sent. */
        void hold(long bytes) throws RejectedException;

        /** The reply goes on with those changes, and with the amendment's status and body. */
        void pass(List<HeaderChange> changes, Amendment amendment);

        /** The caller gets nothing of the reply. */
        void deny(Verdict.Deny denial);
    }

    /** How many bytes of a body to hold at most, for how long, and what to say if it has not ended by then. */
    public record Wanted(int bytes, Duration patience, String whyLate) {}

    private final Enforcer enforcer;
    private final Caller caller;
    private final Request request;
    private final Amendment asked;
    private final Consumer<Verdict> record;
    private @Nullable PendingDecision decision;

    ReplyReview(Enforcer enforcer, Caller caller, Request request, Amendment asked, Consumer<Verdict> record) {
        this.enforcer = enforcer;
        this.caller = caller;
        this.request = request;
        this.asked = asked;
        this.record = record;
    }

    /** Null if the head of the reply is enough. */
    public @Nullable Wanted bodyWanted(Headers reply) {
        int bytes = asked.maxReplyBody();
        if (bytes == 0) {
            return null;
        }
        return ReplyFormat.namesEvents(reply.all("content-type"))
                ? new Wanted(
                        bytes,
                        request.opensStream() ? Duration.ZERO : EVENT_PATIENCE,
                        "the body is an event stream that stays open")
                : new Wanted(bytes, enforcer.limits().forBody(), "the body came too slowly (--body-timeout)");
    }

    /** {@code cut} says why {@code body} is not the whole body, or is null. The sink may hear before this returns. */
    public void judge(int status, Headers headers, Body body, @Nullable String cut, Sink sink) {
        Front front = new Front() {
            @Override
            public void hold(long bytes) throws RejectedException {
                sink.hold(bytes);
            }

            @Override
            public void allow(Permit permit) {
                throw new IllegalStateException("a reply needs no permit");
            }

            @Override
            public void deny(Verdict.Deny denial) {
                sink.deny(denial);
            }
        };
        decision = new PendingDecision(
                enforcer,
                caller,
                new Message.Reply(request, asked.onReply(), status, headers, body, cut),
                front,
                (pending, outcome) -> {
                    Verdict verdict = ((Progress.Done) outcome).verdict();
                    record.accept(verdict);
                    if (verdict instanceof Verdict.Allow allow) {
                        sink.pass(allow.changes(), requireNonNull(allow.amendment()));
                    } else {
                        // Whatever stopped the reply, the origin has had the request.
                        Decision why = verdict.decision();
                        front.deny(((Verdict.Deny) verdict)
                                .withDecision(why.result() == Result.BLOCKED ? why.withResult(Result.ERROR) : why));
                    }
                });
        decision.start(Known.NOTHING);
    }

    /** Gives up any wait. No verdict follows. */
    public void cancel() {
        if (decision != null) {
            decision.cancel();
        }
    }
}
