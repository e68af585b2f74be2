package dev.toolgate.approval;

import static java.util.Objects.requireNonNull;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.guard.ApprovalQuestion;
import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One request's claim on an approval. */
public final class Ticket {
    private static final Logger LOG = LoggerFactory.getLogger(Ticket.class);

    public enum Outcome {
        APPROVED,
        DENIED,
        EXPIRED,
        /** An identical call has taken the approval over. */
        SUPERSEDED,
        /** It is gone from the store. */
        WITHDRAWN,
        CANCELLED,
        NO_ROOM,
        FAILED
    }

    private final ApprovalStore store;
    private final ScheduledExecutorService thread;
    private final ApprovalQuestion question;
    private final Approval asked;
    private final CompletableFuture<String> created = new CompletableFuture<>();
    private final CompletableFuture<Outcome> outcome = new CompletableFuture<>();
    private volatile Decision.@Nullable Approval record;
    private @Nullable Approval held;
    private boolean spent;
    private boolean warned;

    Ticket(ApprovalStore store, ScheduledExecutorService thread, ApprovalQuestion question, Approval asked) {
        this.store = store;
        this.thread = thread;
        this.question = question;
        this.asked = asked;
    }

    ApprovalQuestion question() {
        return question;
    }

    /** Gets the approval's id once a person can see it, unless an earlier call had opened it. */
    public CompletableFuture<String> created() {
        return created;
    }

    /** It never fails. Cancelling it ends the wait, and leaves the approval for a retry. */
    public CompletableFuture<Outcome> outcome() {
        return outcome;
    }

    /** For the log. Null until the approval is stored. */
    public Decision.@Nullable Approval record() {
        return record;
    }

    void start() {
        // The deadline must hold even if the store hangs.
        outcome.completeOnTimeout(Outcome.EXPIRED, question.timeout().toMillis(), TimeUnit.MILLISECONDS);
        // A call that is given up leaves nothing of itself in the queue.
        FutureTask<?> opening = new FutureTask<>(this::open, null);
        outcome.whenComplete((result, failure) -> opening.cancel(false));
        thread.execute(opening);
    }

    private void open() {
        try {
            Approval approval = store.open(asked);
            held = approval;
            if (approval == null) {
                outcome.complete(Outcome.NO_ROOM);
                return;
            }
            record = new Decision.Approval(approval.id(), null);
            if (approval.id().equals(asked.id())) {
                created.complete(approval.id());
            }
            follow(approval, approval.standing());
        } catch (IOException | RuntimeException e) {
            LOG.error("a call that needs approval is refused, as it cannot be stored: {}", e.getMessage());
            outcome.complete(Outcome.FAILED);
        }
    }

    private void follow(Approval approval, Approval.@Nullable Standing standing) {
        if (hasExpired(approval)) {
            outcome.complete(Outcome.EXPIRED);
            remove(approval);
        } else if (standing == null
                || !standing.holder().equals(asked.standing().holder())) {
            outcome.complete(standing == null ? Outcome.WITHDRAWN : Outcome.SUPERSEDED);
        } else {
            record = new Decision.Approval(approval.id(), standing.by());
            if (standing.state() == Approval.State.APPROVED) {
                outcome.complete(Outcome.APPROVED);
            } else if (standing.state() == Approval.State.DENIED && outcome.complete(Outcome.DENIED)) {
                remove(approval);
                return;
            }
            // It goes on after the wait, so that an approval that nobody spends is removed when it expires.
            Future<?> unused = thread.schedule(
                    () -> poll(approval, standing), store.pollInterval().toMillis(), TimeUnit.MILLISECONDS);
        }
    }

    private static boolean hasExpired(Approval approval) {
        return !Instant.now().isBefore(approval.expires());
    }

    /** A store that is away for a while costs no approval. */
    private void poll(Approval approval, Approval.Standing last) {
        Approval.Standing standing = last;
        try {
            standing = store.standing(approval);
        } catch (IOException | RuntimeException e) {
            warn(approval, e);
        }
        follow(approval, standing);
    }

    private void remove(Approval approval) {
        try {
            store.remove(approval);
        } catch (IOException | RuntimeException e) {
            warn(approval, e);
        }
    }

    private void warn(Approval approval, Exception cause) {
        if (!warned) {
            warned = true;
            LOG.warn("the store of approval {} fails: {}", approval.id(), cause.getMessage());
        }
    }

    /** Gives {@link Outcome#APPROVED} if this request is the one that used the approval up, now or before. */
    public CompletableFuture<Outcome> spend() {
        return CompletableFuture.supplyAsync(
                () -> {
                    Approval approval = requireNonNull(held);
                    try {
                        spent = spent || store.spend(approval);
                        return spent ? Outcome.APPROVED : hasExpired(approval) ? Outcome.EXPIRED : Outcome.SUPERSEDED;
                    } catch (IOException e) {
                        warn(approval, e);
                        return Outcome.FAILED;
                    }
                },
                thread);
    }
}
