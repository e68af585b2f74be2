package dev.toolgate.enforce;

import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Keeps the final records in one list, and those of calls in flight in another. */
record ListSink(List<DecisionRecord> finished, List<DecisionRecord> opened)
        implements DecisionSink, DecisionSink.InFlight {
    ListSink(List<DecisionRecord> finished) {
        this(finished, new CopyOnWriteArrayList<>());
    }

    @Override
    public void record(DecisionRecord record, List<AuditTrigger> audits) {
        finished.add(record);
    }

    @Override
    public InFlight open(DecisionRecord unanswered, List<AuditTrigger> audits) {
        opened.add(unanswered);
        return this;
    }

    @Override
    public void update(DecisionRecord unanswered, List<AuditTrigger> audits) {
        opened.add(unanswered);
    }

    @Override
    public void finish(DecisionRecord record, List<AuditTrigger> audits) {
        finished.add(record);
    }
}
