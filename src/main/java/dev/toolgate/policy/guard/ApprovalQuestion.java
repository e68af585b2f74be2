package dev.toolgate.policy.guard;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import dev.toolgate.mcp.CallText;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.state.StateKey;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A call that nothing denies, and that a person must approve.
 *
 * @param rules the entries that ask for it; never empty
 * @param allowed the verdict if the person approves
 */
public record ApprovalQuestion(
        CallerContext caller,
        Request request,
        ParsedBody.Message message,
        CallText text,
        List<StateKey.Approval> rules,
        Verdict.Allow allowed) {

    /** The server's URL without its query, which may hold a credential. */
    public String server() {
        return request.scheme() + "://" + request.authority() + request.path();
    }

    public String tool() {
        return requireNonNull(message.subject());
    }

    /** What an approval is bound to. A retry has the same. */
    public List<String> binding() {
        return List.of(
                caller.key(), request.method(), server(), request.query(), tool(), text.arguments(), text.rest());
    }

    public Duration timeout() {
        return Collections.min(Lists.transform(rules, StateKey.Approval::timeout));
    }

    /** The first entry that asks. */
    public RuleRef rule() {
        return new RuleRef(
                rules.get(0).guard().qualifiedName(), "guard." + rules.get(0).entry());
    }

    /** The call's decision, for that reason and by that entry. */
    public Decision decision(Result result, Reason reason, String detail) {
        return new Decision(
                result,
                reason,
                detail,
                rule(),
                allowed.decision().mcp(),
                allowed.decision().wouldDeny());
    }

    /** A denial in the guard's form. The model reads {@code why}, and is not told who decided. */
    public Verdict.Deny refusal(Reason reason, String why, Decision.@Nullable Approval approval) {
        boolean failed = reason == Reason.APPROVAL_FAILED;
        return new Verdict.Deny(
                decision(failed ? Result.ERROR : Result.BLOCKED, reason, why).withApproval(approval),
                allowed.audits(),
                GuardEvaluator.denial(
                        rules.get(0).denyAs(), message, why, new Denial.Verbatim(failed ? 503 : 403, why + "\n")));
    }
}
