package dev.toolgate.enforce;

import dev.toolgate.net.Body;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.decision.Verdict;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Judges something that is open again, by the caller's policy of that moment and the lookups that it was opened on. */
final class Recheck implements Runnable {

    private final Enforcer enforcer;
    private final Caller caller;
    private final @Nullable CallerPolicy openedUnder;
    private final Supplier<Message> open;
    private final boolean inspected;
    private final Consumer<Verdict.Deny> revoke;
    private Known known;
    private @Nullable PendingDecision pending;

    Recheck(
            Enforcer enforcer,
            Caller caller,
            Known known,
            Supplier<Message> open,
            boolean inspected,
            Consumer<Verdict.Deny> revoke) {
        this.enforcer = enforcer;
        this.caller = caller;
        this.openedUnder = known.policy();
        this.known = known.destinationOnly();
        this.open = open;
        this.inspected = inspected;
        this.revoke = revoke;
    }

    @Override
    @SuppressWarnings("ReferenceEquality")
    public void run() {
        if (caller.policy() == openedUnder) {
            return;
        }
        if (pending != null) {
            pending.cancel();
        }
        // A new mark is itself a change of policy, so this need not wait for the store.
        pending = enforcer.preview(caller, open.get(), Body.EMPTY, known.with(Need.MARKS, true), this::judged);
    }

    private void judged(Progress outcome) {
        known = outcome.known().destinationOnly();
        if (outcome instanceof Progress.Done done && done.verdict() instanceof Verdict.Deny denial) {
            revoke.accept(denial.asRevocation());
        } else if (outcome instanceof Progress.Inspect && !inspected) {
            revoke.accept(Permit.NOW_INSPECTED);
        }
    }
}
