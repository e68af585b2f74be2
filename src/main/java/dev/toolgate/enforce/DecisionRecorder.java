package dev.toolgate.enforce;

import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Routing;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** What has been learnt of a request or tunnel so far. It becomes exactly one {@link DecisionRecord}. */
public final class DecisionRecorder {
    private static final Verdict.Deny DRAIN_TIMEOUT =
            Verdict.Deny.failed(Reason.DRAIN_TIMEOUT, 503, "the gateway stopped before this ended (--drain-timeout)");

    private final DecisionSink sink;
    private final Caller caller;
    private final DecisionRecord.Kind kind;
    private final Instant time = Instant.now();
    private final long began = System.nanoTime();
    private final String id = newId(time);

    private final @Nullable Trace trace;
    private final boolean isFork;
    private @Nullable CallerPolicy policy;
    private @Nullable Authority destination;
    private @Nullable InetAddress address;
    private @Nullable EgressVerdict egress;
    private @Nullable Request request;
    private DecisionSink.@Nullable InFlight inFlight;
    private boolean finished;

    public DecisionRecorder(DecisionSink sink, Caller caller, DecisionRecord.Kind kind) {
        this(sink, caller, kind, null);
    }

    private DecisionRecorder(
            DecisionSink sink, Caller caller, DecisionRecord.Kind kind, @Nullable DecisionRecorder forked) {
        this.sink = sink;
        this.caller = caller;
        this.kind = kind;
        this.isFork = forked != null;
        this.trace = forked == null ? sink.newTrace(caller, time) : forked.trace;
    }

    @Nullable
    Trace trace() {
        return trace;
    }

    Caller caller() {
        return caller;
    }

    public void destination(Authority destination) {
        this.destination = destination;
    }

    public void request(Request request) {
        this.request = request;
        this.destination = request.authority();
        if (trace != null) {
            trace.request(request);
        }
    }

    void address(InetAddress address) {
        this.address = address;
    }

    /** Takes the Pod and the route from what the engine judged. */
    public void update(Known known) {
        policy = known.policy();
        Routing routing = known.routing();
        if (routing != null) {
            address = routing.address();
            egress = routing.egress();
        }
    }

    /** Puts a call on record before it is sent, with the status 0 that stands if the process dies. */
    void open(Verdict.Allow verdict) {
        DecisionRecord record = recordOf(verdict.decision(), 0);
        if (inFlight == null) {
            inFlight = sink.open(record, triggers(verdict, record));
        } else {
            inFlight.update(record, triggers(verdict, record));
        }
    }

    /** Tells the audit of a new approval, under the approval's own id. */
    void announce(String approvalId, Verdict pending) {
        DecisionRecord record = recordOf(approvalId, pending.decision(), 0);
        sink.announce(record, triggers(pending, record));
    }

    /** An inspected tunnel has no record of its own, as each request inside gets one. */
    public void handOver() {
        finished = true;
    }

    /** Makes the record unless there is one, and returns its id. {@code status} is what the caller gets, or 0. */
    public String record(Verdict outcome, int status) {
        if (!finished) {
            finished = true;
            // To the rest of the gateway, a connection that it has cut looks like one that the caller closed.
            Verdict verdict = caller.isCut() && outcome.decision().reason() == Reason.CALLER_HUNG_UP
                    ? DRAIN_TIMEOUT.withRulesOf(outcome)
                    : outcome;
            DecisionRecord record = recordOf(verdict.decision(), status);
            if (inFlight == null) {
                sink.record(record, triggers(verdict, record));
            } else {
                inFlight.finish(record, triggers(verdict, record));
            }
            if (trace != null && isFork) {
                trace.note(record);
            } else if (trace != null) {
                trace.end(record, verdict);
            }
        }
        return id;
    }

    /** For an outcome that no rule had a part in. */
    public String record(Decision decision, int status) {
        return record(Verdict.Allow.of(decision), status);
    }

    /** Records that something already let through, and recorded as such, has now been cut off. */
    public void recordCut(Verdict.Deny why) {
        fork(DecisionRecord.Kind.TUNNEL).record(why, 0);
    }

    /** Records the end of a stream or tunnel that already has its record. One that has none gets it as it closes. */
    void recordDrainTimeout(Verdict.Allow allowed) {
        if (finished) {
            recordCut(DRAIN_TIMEOUT.withRulesOf(allowed).withAudits(List.of()));
        }
    }

    /** Records something that was found in the reply, besides the request's own record. */
    public void note(Decision finding, int status) {
        fork(kind).record(finding, status);
    }

    private DecisionRecorder fork(DecisionRecord.Kind as) {
        DecisionRecorder fork = new DecisionRecorder(sink, caller, as, this);
        fork.destination = destination;
        fork.address = address;
        fork.request = request;
        return fork;
    }

    private DecisionRecord recordOf(Decision decision, int status) {
        return recordOf(id, decision, status);
    }

    private DecisionRecord recordOf(String id, Decision decision, int status) {
        CallerPolicy judgedBy = policy == null ? caller.policy() : policy;
        Pod pod = judgedBy.pod();
        return new DecisionRecord(
                id,
                time,
                kind,
                caller.address(),
                pod == null ? null : pod.namespace(),
                pod == null ? null : pod.name(),
                destination,
                address,
                request == null ? null : request.scheme(),
                request == null ? null : request.method(),
                request == null ? null : request.path(),
                egress,
                decision,
                status,
                Duration.ofNanos(System.nanoTime() - began),
                pod != null && pod.location().equals(Pod.COMMAND_LINE) ? pod.labels() : null,
                // What was allowed is revoked by a later policy.
                (decision.reason() == Reason.REVOKED ? caller.policy() : judgedBy).version());
    }

    private static List<AuditTrigger> triggers(Verdict verdict, DecisionRecord record) {
        return verdict.audits().isEmpty()
                ? List.of()
                : verdict.audits().stream()
                        .map(audit -> audit.withOutcome(record))
                        .toList();
    }

    /** A UUID of version 7: ids sort by time, and replicas need no coordination. They are no secret. */
    private static String newId(Instant time) {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long high = time.toEpochMilli() << 16 | 0x7000 | random.nextInt(0x1000);
        return new UUID(high, random.nextLong() >>> 2 | Long.MIN_VALUE).toString();
    }
}
