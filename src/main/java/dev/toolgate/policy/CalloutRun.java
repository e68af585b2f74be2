package dev.toolgate.policy;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.toolgate.manifest.HttpCallout;
import dev.toolgate.net.Body;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.callout.CalloutQuestion;
import dev.toolgate.policy.decision.Amendment;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.PendingCallout;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The callouts of one phase, in order, as far as their answers are known. Each sees the message as it arrived. */
sealed interface CalloutRun {
    record Lacks(Need<?> need) implements CalloutRun {}

    /** A provider answered the caller, or failed under {@code failStrategy: Block}. */
    record Ended(Verdict.Deny denial) implements CalloutRun {}

    /**
     * All let the message go on. The last body and status win.
     *
     * @param changes by rule, in order
     * @param skipped the last failure that was passed over, if any was
     */
    record Passed(
            Map<RuleRef, List<HeaderChange>> changes,
            @Nullable Body body,
            int status,
            @Nullable String skipped) implements CalloutRun {
        List<HeaderChange> allChanges() {
            return ImmutableList.copyOf(Iterables.concat(changes.values()));
        }

        Verdict.Allow notedOn(Verdict.Allow allow) {
            return skipped == null
                    ? allow
                    : allow.withDecision(allow.decision().withDetail("went on without " + skipped));
        }
    }

    static CalloutRun ofRequest(List<PendingCallout> callouts, Request request, long maxHeld, Known known) {
        Body body = known.answer(Need.BODY);
        String cut = body != null && body.size() > maxHeld ? "the body is over --max-body-size" : null;
        return of(
                new Message.Reply(request, callouts, 0, request.headers(), requireNonNullElse(body, Body.EMPTY), cut),
                body != null,
                known);
    }

    /** The verdict on a reply, or what it still needs. */
    static Progress ofReply(Message.Reply reply, Known known) {
        CalloutRun run = of(reply, true, known);
        if (run instanceof Lacks lacks) {
            return new Progress.Needs(lacks.need(), known);
        }
        if (run instanceof Ended ended) {
            return new Progress.Done(ended.denial(), known);
        }
        Passed passed = (Passed) run;
        return new Progress.Done(
                passed.notedOn(Verdict.Allow.of(Reason.RULES_PASSED))
                        .withChanges(passed.allChanges())
                        .withAmendment(new Amendment(passed.body(), passed.status(), List.of())),
                known);
    }

    /** With a status of 0, {@code message} stands for the request itself. */
    private static CalloutRun of(Message.Reply message, boolean hasBody, Known known) {
        boolean ofReply = message.status() != 0;
        Map<RuleRef, List<HeaderChange>> changes = new LinkedHashMap<>();
        Body body = null;
        int status = 0;
        String skipped = null;
        for (PendingCallout callout : message.callouts()) {
            HttpCallout action = callout.action();
            HttpCallout.Phase phase = ofReply ? action.response() : action.request();
            if (phase == null) {
                continue;
            }
            if (phase.showsBody() && !hasBody) {
                return new Lacks(Need.BODY);
            }
            Need.Callout ask = new Need.Callout(
                    CalloutQuestion.of(
                            callout,
                            phase,
                            message.request(),
                            message.status(),
                            message.headers(),
                            phase.showsBody() ? message.body() : null),
                    callout.ordinal());
            String obstacle = obstacle(message, phase);
            CalloutAnswer answer = obstacle == null ? known.answer(ask) : new CalloutAnswer.Failed(obstacle);
            if (answer == null) {
                return new Lacks(ask);
            }
            String name = "the callout to " + action.provider() + (ofReply ? " on the reply" : "");
            if (answer instanceof CalloutAnswer.Continue next) {
                changes.put(callout.rule(), withFraming(next));
                body = next.body() == null ? body : next.body();
                status = next.status() == 0 ? status : next.status();
            } else if (answer instanceof CalloutAnswer.Respond own) {
                String detail = name + " answered" + (own.reason().isEmpty() ? "" : ": " + own.reason());
                // A result of blocked promises that the origin got nothing.
                return ended(
                        callout,
                        ofReply
                                ? Decision.of(Result.MUTATED, Reason.REPLY_REPLACED, detail)
                                : Decision.of(Result.BLOCKED, Reason.CALLOUT_DENIED, detail),
                        own.reply());
            } else {
                skipped = name + ": " + ((CalloutAnswer.Failed) answer).why();
                if (action.blocksOnFailure()) {
                    return ended(
                            callout,
                            Decision.of(Result.ERROR, Reason.CALLOUT_FAILED, skipped),
                            new Denial.Verbatim(500, ""));
                }
            }
        }
        return new Passed(changes, body, status, skipped);
    }

    /** Why the provider cannot be shown what the policy asks; null if it can. */
    private static @Nullable String obstacle(Message.Reply message, HttpCallout.Phase phase) {
        if (message.status() == 101) {
            return "the reply leaves HTTP";
        }
        if (!phase.showsBody()) {
            return null;
        }
        if (message.body().size() > phase.maxBody()) {
            return "the body is over maxBytes";
        }
        boolean encoded = message.headers().all("content-encoding").stream()
                .anyMatch(coding -> !Ascii.equalsIgnoreCase(coding, "identity"));
        return encoded && message.body().size() > 0 ? "the body is compressed" : message.cut();
    }

    private static List<HeaderChange> withFraming(CalloutAnswer.Continue answer) {
        Body body = answer.body();
        return body == null
                ? answer.changes()
                : ImmutableList.<HeaderChange>builder()
                        .addAll(answer.changes())
                        .add(new HeaderChange("content-encoding", null))
                        .add(new HeaderChange("transfer-encoding", null))
                        .add(new HeaderChange("content-length", Long.toString(body.size())))
                        .build();
    }

    private static Ended ended(PendingCallout callout, Decision decision, Denial denial) {
        return new Ended(new Verdict.Deny(decision.withRule(callout.rule()), List.of(), denial));
    }
}
