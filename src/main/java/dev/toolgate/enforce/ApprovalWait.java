package dev.toolgate.enforce;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.approval.ApprovalStore;
import dev.toolgate.approval.Approvals;
import dev.toolgate.approval.Ticket;
import dev.toolgate.mcp.CallText;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.net.Body;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.ApprovalQuestion;
import java.math.BigDecimal;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** What a caller and the audit hear while a call waits for a person, and how the wait ends. For the caller's thread. */
final class ApprovalWait {
    private static final long PROGRESS_SECONDS = 2;

    /** Progress must rise, and the server's own follows ours, so ours counts in millionths. */
    private static final int PROGRESS_SCALE = 6;

    private final ApprovalQuestion question;
    private final Ticket ticket;
    private long reports;

    ApprovalWait(ApprovalQuestion question, Ticket ticket) {
        this.question = question;
        this.ticket = ticket;
    }

    static Verdict.Deny noStore(ApprovalQuestion question) {
        return question.refusal(
                Reason.APPROVAL_FAILED,
                "this call needs a person's approval, and the gateway has no --state to ask in",
                null);
    }

    /** An SDK that gives up on a call may say so and leave its request open. That request must not then be sent. */
    static void noteCancellation(
            Approvals approvals, Caller caller, Message message, Verdict.Allow verdict, Known known) {
        McpCall call = verdict.decision().mcp();
        if (call != null && call.method().equals("notifications/cancelled") && message instanceof Message.Http http) {
            String id = CallText.cancelledId(requireNonNullElse(known.answer(Need.BODY), Body.EMPTY));
            if (id != null) {
                approvals.cancel(caller.address(), http.request(), id);
            }
        }
    }

    /** Announces a new approval, and reports progress until there is an outcome. */
    CompletableFuture<Ticket.Outcome> start(DecisionRecorder recorder, Front front) {
        ScheduledExecutorService thread = recorder.caller().executor();
        Decision pending = question.decision(Result.PENDING, Reason.APPROVAL_PENDING, "it waits for a person");
        Future<?> unused = ticket.created()
                .thenAcceptAsync(id -> recorder.announce(id, question.allowed().withDecision(pending)), thread);
        String token = question.text().progressToken();
        String callId = question.message().id();
        if (token != null && callId != null) {
            Future<?> reporting = thread.scheduleWithFixedDelay(
                    () -> report(front, callId, token), 1, PROGRESS_SECONDS, TimeUnit.SECONDS);
            ticket.outcome().whenComplete((outcome, failure) -> reporting.cancel(false));
        }
        return ticket.outcome();
    }

    private void report(Front front, String callId, String token) {
        if (!ticket.outcome().isDone()) {
            front.progress(
                    callId,
                    JsonRpc.progress(
                            token,
                            BigDecimal.valueOf(++reports, PROGRESS_SCALE),
                            "waiting for a person to approve this call"));
        }
    }

    boolean isWaiting() {
        return !ticket.outcome().isDone();
    }

    Decision.Approval given() {
        return requireNonNull(ticket.record());
    }

    CompletableFuture<Ticket.Outcome> spend() {
        return ticket.spend();
    }

    Need.Approval need() {
        return new Need.Approval(question);
    }

    /** For any outcome but approval. */
    Verdict.Deny refusal(Ticket.Outcome outcome) {
        return switch (outcome) {
            case DENIED, WITHDRAWN -> refusal(Reason.APPROVAL_DENIED, "a person denied this call");
            case EXPIRED ->
                refusal(Reason.APPROVAL_TIMEOUT, "this call needs a person's approval, and nobody gave it in time");
            case SUPERSEDED ->
                refusal(Reason.APPROVAL_SUPERSEDED, "an identical call has taken over this call's approval");
            case NO_ROOM ->
                refusal(
                        Reason.TOO_MANY_APPROVALS,
                        "too many calls are waiting for a person's approval; the limit is "
                                + ApprovalStore.MAX_PER_CALLER + " for each caller");
            case CANCELLED ->
                interruption(Verdict.Deny.failed(Reason.CALLER_HUNG_UP, 400, "the caller cancelled the call"));
            case FAILED, APPROVED ->
                refusal(Reason.APPROVAL_FAILED, "the store of approvals failed; the gateway's log has the cause");
        };
    }

    /** That cause, naming the approval that it leaves behind. */
    Verdict.Deny interruption(Verdict.Deny cause) {
        Verdict.Deny denial = cause.withRulesOf(question.allowed()).withRule(question.rule());
        return denial.withDecision(denial.decision().withApproval(ticket.record()));
    }

    private Verdict.Deny refusal(Reason reason, String why) {
        return question.refusal(reason, why, ticket.record());
    }
}
