package dev.toolgate.enforce;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Sets;
import dev.toolgate.approval.Ticket;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.mcp.ParsedSize;
import dev.toolgate.policy.Engine;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateView;
import java.io.IOException;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** One message on its way to a verdict. This is the only place where a decision waits. For its caller's thread. */
public final class PendingDecision {
    /** An ordinary call takes under ten. More need a policy or a count that changes under it again and again. */
    private static final int MAX_ROUNDS = 64;

    private enum Commit {
        DONE,
        NO_ROOM,
        FAILED
    }

    private final Enforcer enforcer;
    private final Caller caller;
    private final Message message;
    private final @Nullable Front front;

    private final BiConsumer<PendingDecision, Progress> outcome;
    private final Thread thread = Thread.currentThread();

    private final Runnable endIfCutOff = this::endIfCutOff;

    private Known known = Known.NOTHING;
    private Set<Effect> committed = Set.of();
    private int rounds;
    private boolean settled;
    private @Nullable Future<?> awaited;
    private @Nullable Future<?> deadline;
    private @Nullable DecisionRecorder recorder;
    private @Nullable ApprovalWait approval;

    /** With no {@code front} it is a preview: the body is known, no effect is committed and no credential is fetched. */
    PendingDecision(
            Enforcer enforcer,
            Caller caller,
            Message message,
            @Nullable Front front,
            BiConsumer<PendingDecision, Progress> outcome) {
        this.enforcer = enforcer;
        this.caller = caller;
        this.message = message;
        this.front = front;

        this.outcome = outcome;
    }

    /** A message that may wait for a person needs its recorder, to announce that. */
    PendingDecision recordedBy(DecisionRecorder given) {
        recorder = given;
        return this;
    }

    PendingDecision start(Known given) {
        known = given;
        judgeAgain();
        return this;
    }

    /** Effects that have been committed are not committed again. */
    void judgeAgain() {
        settled = false;
        failingClosed(this::evaluate);
    }

    /** Lets go of what was parsed and fetched, once the message is being sent. Returns the rest. */
    Known trim() {
        known = known.forRetry();
        return known;
    }

    /** Gives up any wait, and denies the message for that cause. It does nothing once there is a verdict. */
    public void interrupt(Verdict.Deny cause) {
        if (!settled) {
            settle(new Progress.Done(
                    approval == null ? known.interruptedBy(cause) : approval.interruption(cause), known));
        }
    }

    public boolean awaitsApproval() {
        return approval != null && approval.isWaiting();
    }

    /** Gives up any wait. No verdict follows. */
    public void cancel() {
        settled = true;
        if (awaited != null) {
            Future<?> abandoned = awaited;
            stopWaiting();
            abandoned.cancel(false);
        }
    }

    private void evaluate() {
        Progress progress = Engine.evaluate(caller.policy(), message, known);
        known = progress.known();
        if (++rounds > MAX_ROUNDS) {
            interrupt(Verdict.Deny.failed(
                    Reason.DECISION_TIMEOUT, 503, "the policy or its counts kept changing while this was judged"));
        } else if (progress instanceof Progress.Needs needs) {
            fetch(needs.need());
        } else if (front != null
                && progress instanceof Progress.Done done
                && done.verdict() instanceof Verdict.Allow allow
                && !committed.containsAll(allow.effects())) {
            Set<Effect> effects =
                    Sets.difference(Set.copyOf(allow.effects()), committed).immutableCopy();
            if (effects.stream().anyMatch(Effect.SpendApproval.class::isInstance)) {
                spendApproval(effects);
            } else {
                commit(effects, done);
            }
        } else {
            settle(progress);
        }
    }

    @SuppressWarnings("unchecked") // each kind of need is fetched by the source of its own type
    private <T> void fetch(Need<T> need) {
        int cap = enforcer.limits().perCaller();
        if (enforcer.waiting().count(caller.address()) >= cap) {
            interrupt(Verdict.Deny.blocked(
                    Reason.TOO_MANY_WAITING,
                    429,
                    "this caller has " + cap + " decisions waiting (--max-waiting-per-caller)"));
            return;
        }
        if (front != null && need instanceof Need.Approval asked) {
            askPerson(asked, front);
            return;
        }
        try {
            if (front != null && need instanceof Need.Callout callout) {
                front.hold(callout.question().escapedBodySize()); // the provider gets a copy
            }
        } catch (RejectedException full) {
            interrupt(full.denial());
            return;
        }
        CompletableFuture<?> answer = need instanceof Need.WholeBody
                ? requireNonNull(front).body()
                : enforcer.fetch(
                        withoutOwnCounts(need), caller, front != null, recorder == null ? null : recorder.trace());
        if (!answer.isDone() && !(need instanceof Need.Marks)) {
            known = known.withoutState(); // it may be out of date after the wait
        }
        if (!answer.isDone() && need instanceof Need.WholeBody) {
            known = known.withoutMarks(); // the rest of the body may hold what the caller reads meanwhile
        }
        await(answer, need, value -> {
            known = known.with(need, (T) value);
            try {
                if (front != null && value instanceof ParsedBody parsed) {
                    front.hold(ParsedSize.of(parsed)); // a few compressed bytes can parse to megabytes
                } else if (front != null && value instanceof CalloutAnswer.Continue next && next.body() != null) {
                    front.hold(next.body().size());
                }
                evaluate();
            } catch (RejectedException full) {
                interrupt(full.denial());
            }
        });
    }

    /** Only a yes is judged again: a refusal stands, even if the policy no longer asks. */
    private void askPerson(Need.Approval need, Front asking) {
        if (asking.mayHaveGone()) {
            interrupt(RejectedException.hungUp().denial());
            return;
        }
        Ticket ticket = enforcer.approvals().ask(need.question());
        if (ticket == null) {
            settle(new Progress.Done(ApprovalWait.noStore(need.question()), known));
            return;
        }
        ApprovalWait wait = new ApprovalWait(need.question(), ticket);
        approval = wait;
        committed = Set.copyOf(Sets.filter(committed, effect -> !(effect instanceof Effect.SpendApproval)));
        known = known.withoutState();
        requireNonNull(recorder).update(known);
        Duration patience = need.question().timeout().plus(enforcer.limits().forOthers());
        await(
                wait.start(recorder, asking),
                need,
                patience,
                result -> ifApproved(wait, result, () -> known = known.with(need, wait.given())));
        if (awaitsApproval() && awaited != null) {
            caller.watch(endIfCutOff);
        }
    }

    /** Other changes of policy are seen when the wait ends, but that may be minutes away. */
    private void endIfCutOff() {
        if (Engine.evaluate(caller.policy(), new Message.Connect(message.authority()), Known.NOTHING)
                        instanceof Progress.Done done
                && done.verdict() instanceof Verdict.Deny denial
                && denial.decision().reason() == Reason.POD_BLOCKED) {
            interrupt(denial);
        }
    }

    /** It comes before the other effects, so that a call that loses its approval is not counted. */
    private void spendApproval(Set<Effect> effects) {
        ApprovalWait wait = requireNonNull(approval);
        if (requireNonNull(front).mayHaveGone()) {
            interrupt(RejectedException.hungUp().denial());
            return;
        }
        Set<Effect> spent = Sets.filter(effects, Effect.SpendApproval.class::isInstance);
        await(
                wait.spend(),
                wait.need(),
                result -> ifApproved(
                        wait,
                        result,
                        () -> committed = Sets.union(committed, spent).immutableCopy()));
    }

    private void ifApproved(ApprovalWait wait, Ticket.Outcome result, Runnable note) {
        if (result == Ticket.Outcome.APPROVED) {
            note.run();
            evaluate();
        } else {
            settle(new Progress.Done(wait.refusal(result), known));
        }
    }

    /** A call that has been counted must not find its limit used up by itself. */
    private Need<?> withoutOwnCounts(Need<?> need) {
        return need instanceof Need.State read && !committed.isEmpty()
                ? new Need.State(Sets.difference(
                                read.keys(), committed.stream().map(Effect::key).collect(Collectors.toSet()))
                        .immutableCopy())
                : need;
    }

    @SuppressWarnings("ReferenceEquality")
    private void commit(Set<Effect> effects, Progress.Done done) {
        Need.State read = known.asked(Need.State.class).get(0);
        await(Enforcer.submit(() -> tryCommit(effects), caller.worker()), read, result -> {
            switch (result) {
                case DONE -> committed = Sets.union(committed, effects).immutableCopy();
                case NO_ROOM -> known = known.withoutState();
                case FAILED -> known = known.with(read, StateView.UNAVAILABLE);
            }
            if (result == Commit.DONE && caller.policy() == known.policy()) {
                settle(done);
            } else {
                evaluate();
            }
        });
    }

    private Commit tryCommit(Set<Effect> effects) {
        try {
            return enforcer.state().commit(effects) ? Commit.DONE : Commit.NO_ROOM;
        } catch (IOException logged) {
            return Commit.FAILED;
        }
    }

    private <T> void await(CompletableFuture<T> future, Need<?> need, Consumer<T> next) {
        WaitLimits limits = enforcer.limits();
        await(future, need, need instanceof Need.WholeBody ? limits.forBody() : limits.forOthers(), next);
    }

    @SuppressWarnings("ReferenceEquality")
    private <T> void await(CompletableFuture<T> future, Need<?> need, Duration patience, Consumer<T> next) {
        if (future.isDone()) {
            next.accept(future.join());
            return;
        }

        deadline = caller.executor().schedule(() -> interrupt(timeout(need)), patience.toNanos(), TimeUnit.NANOSECONDS);
        awaited = future;
        enforcer.waiting().add(caller.address());
        Runnable resume = () -> {
            if (awaited == future) {
                stopWaiting();
                failingClosed(() -> next.accept(future.join()));
            }
        };
        future.whenComplete((value, failure) -> {
            if (Thread.currentThread() == thread) {
                resume.run();
            } else {
                caller.executor().execute(resume);
            }
        });
    }

    private void stopWaiting() {
        awaited = null;
        if (approval != null) {
            caller.unwatch(endIfCutOff);
        }
        requireNonNull(deadline).cancel(false);
        enforcer.waiting().remove(caller.address());
    }

    private static Verdict.Deny timeout(Need<?> need) {
        if (need instanceof Need.WholeBody) {
            return Verdict.Deny.blocked(
                    Reason.CALLER_TIMEOUT, 408, "the request's body came too slowly (--body-timeout)");
        }
        return Verdict.Deny.failed(
                Reason.DECISION_TIMEOUT,
                504,
                "the decision waited too long for " + Need.describe(need) + " (--decision-timeout)");
    }

    private void settle(Progress progress) {
        cancel();

        try {
            outcome.accept(this, progress);
        } catch (RuntimeException | Error e) {
            Verdict.Deny failure = RejectedException.of(e).denial();
            if (!(progress instanceof Progress.Done done && done.verdict() instanceof Verdict.Deny)) {
                outcome.accept(this, new Progress.Done(known.interruptedBy(failure), known));
            }
        }
    }

    /** A future would swallow what is thrown here, and the caller would wait for ever. */
    private void failingClosed(Runnable step) {
        try {
            step.run();
        } catch (RuntimeException | Error e) {
            interrupt(RejectedException.of(e).denial());
        }
    }
}
