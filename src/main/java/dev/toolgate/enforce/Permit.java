package dev.toolgate.enforce;

import static java.util.Objects.requireNonNull;

import dev.toolgate.net.Body;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.Amendment;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.Resolution;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Lets one message go to its origin. Only the enforcer makes one, once the verdict's effects are committed and the
 * call is on record. A front that then waits, as for a connection, asks {@link #isCurrent} before the first byte.
 */
public final class Permit {
    /** Ends a tunnel that had a permit to be relayed. */
    public static final Verdict.Deny NOW_INSPECTED = Verdict.Deny.blocked(
                    Reason.NOT_INSPECTABLE, 403, "it must now be inspected")
            .asRevocation();

    private final Enforcer enforcer;
    private final DecisionRecorder recorder;
    private Verdict.Allow verdict;
    private final Route route;
    private final @Nullable ListPolicy lists;
    private final PendingDecision decision;
    /** For a connection that is open, only the address in use counts. */
    private Known destination;

    Permit(Enforcer enforcer, PendingDecision decision, DecisionRecorder recorder, Verdict.Allow verdict, Known known) {
        this.enforcer = enforcer;
        this.decision = decision;
        this.recorder = recorder;
        this.verdict = verdict;
        this.route = (Route) requireNonNull(known.routing());
        this.lists = verdict.reply().mode() == ReplyMode.NONE ? null : known.lists();
        this.destination = known;
    }

    public Route route() {
        return route;
    }

    /** To be made in order. One may be to the {@linkplain HeaderChange#isTarget target}. */
    public List<HeaderChange> changes() {
        return verdict.changes();
    }

    /** What to send in place of the request's own body, which has then been read to its end; null to send that. */
    public @Nullable Body body() {
        Amendment amendment = verdict.amendment();
        return amendment == null ? null : amendment.body();
    }

    /** Whether a callout is shown the reply's body, so that the origin should be asked not to compress it. */
    public boolean readsReplyBody() {
        Amendment amendment = verdict.amendment();
        return amendment != null && amendment.maxReplyBody() > 0;
    }

    /** Null unless callouts must see the reply to that request before the caller does. */
    public @Nullable ReplyReview openReplyReview(Request request) {
        Amendment amendment = verdict.amendment();
        return amendment == null || amendment.onReply().isEmpty()
                ? null
                : new ReplyReview(enforcer, recorder.caller(), request, amendment, this::reviewed);
    }

    /** The request's one record also says what callouts made of its reply. */
    private void reviewed(Verdict ofReply) {
        Decision found = ofReply.decision();
        Decision decision = verdict.decision();
        if (ofReply instanceof Verdict.Allow allow) {
            boolean changed = !allow.changes().isEmpty()
                    || requireNonNull(allow.amendment()).status() != 0;
            decision = changed ? decision.withResult(Result.MUTATED) : decision;
            decision = found.detail() == null ? decision : decision.withDetail(found.detail());
        }
        verdict = verdict.withDecision(found.rule() == null ? decision : decision.withRule(found.rule()));
    }

    /** Whether an audit entry waits for the reply's status. */
    public boolean isAudited() {
        return !verdict.audits().isEmpty();
    }

    public ReplyMode replyMode() {
        return verdict.reply().mode();
    }

    /** Whether the body was read as an MCP call, whatever the request's method. */
    public boolean isMcpCall() {
        return verdict.decision().mcp() != null;
    }

    /** Whether the policy that gave this permit is still in force. */
    @SuppressWarnings("ReferenceEquality")
    public boolean isCurrent() {
        return recorder.caller().policy() == destination.policy();
    }

    /** Gives this permit up unused, and has the message judged again. The front hears of the new verdict. */
    public void renew() {
        decision.judgeAgain();
    }

    /** Notes the peer of the connection that the message is sent on. */
    public void connectedTo(InetAddress peer) {
        destination = decision.trim();
        if (!route.viaProxy() && !route.isStdio()) {
            recorder.address(peer);
            destination = destination.with(
                    new Need.Addresses(route.authority().host()),
                    new Resolution(
                            List.of(peer),
                            false,
                            route.authority().host().isAddress()
                                    ? Set.of()
                                    : route.destination().aliases()));
        }
    }

    /** Makes the final record of a message that was carried. {@code status} is 0 if the caller got no HTTP reply. */
    public void finish(int status) {
        recorder.record(verdict, status);
    }

    /** The failure to carry the message, naming the rules that allowed it. */
    public Verdict.Deny failure(Verdict.Deny cause) {
        return cause.withRulesOf(verdict);
    }

    public DecisionRecorder recorder() {
        return recorder;
    }

    /** The gate for the reply to that request, to be opened before it is sent. Only if the {@link #replyMode} asks. */
    public ReplyGate openReplyGate(Request request) {
        OpenCalls.Call call = new OpenCalls.Call(
                verdict.reply().callId(),
                verdict.decision().mcp(),
                request,
                route.destination().aliases(),
                false);
        return new ReplyGate(enforcer, recorder, call, route, requireNonNull(destination.policy()), lists);
    }

    /** A check to run after each change of policy. {@code open} says what is still under way. */
    public Runnable recheck(Supplier<Message> open, Consumer<Verdict.Deny> revoke) {
        Runnable recheck = new Recheck(enforcer, recorder.caller(), destination, open, false, revoke);
        return () -> {
            if (recorder.caller().isCut()) {
                recorder.recordDrainTimeout(verdict);
            } else {
                recheck.run();
            }
        };
    }
}
