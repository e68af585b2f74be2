package dev.toolgate.policy.decision;

import dev.toolgate.policy.state.Effect;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The engine's answer about one message. It changes nothing by itself: the enforcer acts on it. */
public sealed interface Verdict extends TunnelPlan {
    Decision decision();

    /** The audit entries of the rules that the message reached. */
    List<PendingAudit> audits();

    Verdict withDecision(Decision other);

    /**
     * The message may go to its origin.
     *
     * @param changes to the request's headers, in order
     * @param effects to be committed before it is sent
     * @param amendment null unless a callout changed the message, or must see its reply
     */
    record Allow(
            Decision decision,
            List<PendingAudit> audits,
            List<HeaderChange> changes,
            List<Effect> effects,
            ReplyPlan reply,
            @Nullable Amendment amendment)
            implements Verdict {
        public static Allow of(Decision decision) {
            return new Allow(decision, List.of(), List.of(), List.of(), ReplyPlan.UNREAD, null);
        }

        public static Allow of(Reason reason) {
            return of(Decision.of(Result.PASSTHROUGH, reason, null));
        }

        @Override
        public Allow withDecision(Decision other) {
            return new Allow(other, audits, changes, effects, reply, amendment);
        }

        public Allow withAudits(List<PendingAudit> others) {
            return new Allow(decision, others, changes, effects, reply, amendment);
        }

        public Allow withChanges(List<HeaderChange> others) {
            Decision changed = others.isEmpty() ? decision : decision.withResult(Result.MUTATED);
            return new Allow(changed, audits, List.copyOf(others), effects, reply, amendment);
        }

        public Allow withEffects(List<Effect> others) {
            return new Allow(decision, audits, changes, others, reply, amendment);
        }

        public Allow withReply(ReplyPlan other) {
            return new Allow(decision, audits, changes, effects, other, amendment);
        }

        public Allow withAmendment(Amendment other) {
            return new Allow(decision, audits, changes, effects, reply, other);
        }
    }

    /** The message goes no further, and its caller is told {@code denial}. */
    record Deny(Decision decision, List<PendingAudit> audits, Denial denial) implements Verdict {
        /** A refusal in the gateway's own words. */
        public static Deny blocked(Reason reason, int status, String detail) {
            return new Deny(Decision.of(Result.BLOCKED, reason, detail), List.of(), new Denial.Notice(status, detail));
        }

        /** A failure to carry something that no rule refused. */
        public static Deny failed(Reason reason, int status, String detail) {
            return new Deny(Decision.of(Result.ERROR, reason, detail), List.of(), new Denial.Notice(status, detail));
        }

        @Override
        public Deny withDecision(Decision other) {
            return new Deny(other, audits, denial);
        }

        public Deny withRule(RuleRef rule) {
            return withDecision(decision.withRule(rule));
        }

        public Deny withAudits(List<PendingAudit> others) {
            return new Deny(decision, others, denial);
        }

        /** This denial, with the rule, the call and the audit entries of an earlier verdict on the same message. */
        public Deny withRulesOf(Verdict earlier) {
            Decision then = earlier.decision();
            return new Deny(
                    new Decision(
                            decision.result(),
                            decision.reason(),
                            decision.detail(),
                            then.rule(),
                            then.mcp(),
                            then.wouldDeny(),
                            then.approval()),
                    earlier.audits(),
                    denial);
        }

        /** This denial as a JSON-RPC reply to that id, unless it is one: a tool's result if {@code asResult}, else an error. */
        public Deny inJsonRpc(String id, boolean asResult) {
            String own;
            if (denial instanceof Denial.Verbatim verbatim) {
                own = verbatim.text();
            } else if (denial instanceof Denial.Reply reply) {
                own = reply.body();
            } else if (denial instanceof Denial.Notice) {
                own = "";
            } else {
                return this;
            }
            String text = own.isBlank()
                    ? (decision.result() == Result.BLOCKED ? "denied by policy: " : "toolgate: ")
                            + decision.explanation()
                    : own.strip();
            return new Deny(
                    decision, audits, asResult ? new Denial.ToolError(id, text) : new Denial.RpcError(id, text));
        }

        /** This denial, as the reason to close something that an earlier policy let through. */
        public Deny asRevocation() {
            return blocked(Reason.REVOKED, 403, "closed after a policy change: " + decision.explanation())
                    .withRulesOf(this);
        }
    }
}
