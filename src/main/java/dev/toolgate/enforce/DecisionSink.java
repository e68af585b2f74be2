package dev.toolgate.enforce;

import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Where decisions go. It is called on event loops, so it must not block. */
public interface DecisionSink {
    /** Takes a final record. Once this returns, the death of the process cannot lose it. */
    void record(DecisionRecord record, List<AuditTrigger> audits);

    /** Takes the record that is to stand if the process dies before the call has an outcome. */
    InFlight open(DecisionRecord unanswered, List<AuditTrigger> audits);

    /** Fires audit entries for a call that has no outcome yet. Nothing is logged or counted. */
    default void announce(DecisionRecord pending, List<AuditTrigger> audits) {}

    /** Null unless decisions are traced. */
    default @Nullable Trace newTrace(Caller caller, Instant began) {
        return null;
    }

    /** A call that may be with its origin. Each record given here has the id of the first, and replaces it. */
    interface InFlight {
        /** The call was judged again, and is still to be sent. */
        void update(DecisionRecord unanswered, List<AuditTrigger> audits);

        /** As {@link DecisionSink#record}. Nothing follows it. */
        void finish(DecisionRecord record, List<AuditTrigger> audits);
    }
}
