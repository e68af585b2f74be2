package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.mcp.CallText;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.policy.callout.ChangedHeaders;
import dev.toolgate.policy.decision.Amendment;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.ApprovalQuestion;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Has a call that everything else allows, callouts included, approved in the form in which it would be sent. */
final class ApprovalCheck {
    private static final CallText UNSHOWN = new CallText("", "", null);

    private ApprovalCheck() {}

    static Step after(Step step, CallerPolicy policy, Request request, Known known) {
        if (!(step instanceof Step.Judged judged && judged.verdict() instanceof Verdict.Allow allow)
                || allow.effects().isEmpty()) {
            return step;
        }
        List<StateKey.Approval> rules = new ArrayList<>(0);
        for (Effect effect : allow.effects()) {
            if (effect instanceof Effect.SpendApproval spend) {
                rules.add(spend.key());
            }
        }
        if (rules.isEmpty()) {
            return step;
        }
        CallText text = text(request, allow, known);
        ApprovalQuestion question = new ApprovalQuestion(
                requireNonNull(policy.context()),
                request,
                (ParsedBody.Message) judged.parsed(),
                requireNonNullElse(text, UNSHOWN),
                rules,
                allow);
        if (text == null) {
            String why = "this call needs a person's approval, and is too large to show: the limit is "
                    + CallText.MAX_BYTES + " bytes";
            return new Step.Judged(question.refusal(Reason.BODY_TOO_LARGE, why, null), judged.parsed(), judged.chain());
        }
        Need.Approval need = new Need.Approval(question);
        Decision.Approval given = known.answer(need);
        if (given == null) {
            return new Step.Lacks(need);
        }
        Decision decision = given.equals(Need.Approval.ASSUMED)
                ? question.decision(
                        allow.decision().result(),
                        Reason.APPROVAL_REQUIRED,
                        "it waits up to " + question.timeout().toSeconds() + " seconds for a person to approve it")
                : allow.decision().withApproval(given);
        return new Step.Judged(allow.withDecision(decision), judged.parsed(), judged.chain());
    }

    private static @Nullable CallText text(Request request, Verdict.Allow allow, Known known) {
        Amendment amendment = allow.amendment();
        Body replaced = amendment == null ? null : amendment.body();
        return replaced == null
                ? CallText.read(request.headers(), requireNonNull(known.answer(Need.BODY)))
                : CallText.read(new ChangedHeaders(request.headers(), allow.changes()), replaced);
    }
}
