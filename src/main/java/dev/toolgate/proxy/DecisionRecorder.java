package dev.toolgate.proxy;

import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.MatchedRules;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** What has been learnt of a request or tunnel so far. It becomes one {@link DecisionRecord}. */
final class DecisionRecorder {
    private final ClientConnection caller;
    private final DecisionRecord.Kind kind;
    private final Instant time = Instant.now();
    private final long began = System.nanoTime();
    private @Nullable CallerPolicy policy;
    private @Nullable Authority destination;
    private @Nullable InetAddress address;
    private @Nullable EgressVerdict reach;
    private @Nullable Request request;
    private @Nullable Supplier<Decision> reached;
    private @Nullable String id;

    DecisionRecorder(ClientConnection caller, DecisionRecord.Kind kind) {
        this.caller = caller;
        this.kind = kind;
    }

    /** Looks the caller up, so that the record names the Pod that was judged. */
    CallerPolicy lookUpCaller() {
        policy = caller.policy();
        return policy;
    }

    void destination(Authority destination) {
        this.destination = destination;
    }

    void address(InetAddress address) {
        this.address = address;
    }

    @Nullable
    InetAddress address() {
        return address;
    }

    void reach(EgressVerdict reach) {
        this.reach = reach;
    }

    void request(Request request) {
        this.request = request;
        this.destination = request.authority();
    }

    /**
     * A decision that names the rules reached so far. They are audited even if the request then breaks off, or a
     * sandbox could keep a call out of the audit by hanging up.
     */
    void reached(Supplier<Decision> soFar) {
        reached = soFar;
    }

    /** An inspected tunnel has no record of its own, as each request inside gets one. */
    void handOver() {
        id = "";
    }

    /** Makes the record unless there is one, and returns its id. */
    String record(Decision decision, int status) {
        if (id == null) {
            id = unansweredId == null ? newId() : unansweredId;
            DecisionRecord record = recordOf(id, decision, status);
            if (inFlight == null) {
                caller.loop().records().record(record, audits(record));
            } else {
                inFlight.finish(record, audits(record));
            }
        }
        return id;
    }

    private DecisionSink.@Nullable InFlight inFlight;
    private @Nullable String unansweredId;

    /** Puts a call on record before it is sent. */
    void open(Decision decision) {
        if (unansweredId == null) {
            unansweredId = newId();
            DecisionRecord record = recordOf(unansweredId, decision, 0);
            inFlight = caller.loop().records().open(record, audits(record));
        }
    }

    private static List<AuditTrigger> audits(DecisionRecord record) {
        MatchedRules matched = record.decision().trail();
        return matched == null ? List.of() : matched.triggers(record);
    }

    private DecisionRecord recordOf(String id, Decision decision, int status) {
        Pod pod = (policy == null ? caller.policy() : policy).pod();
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
                reach,
                reached == null || decision.forwards() || decision.rule() != null
                        ? decision
                        : decision.after(reached.get()),
                status,
                Duration.ofNanos(System.nanoTime() - began));
    }

    /** Records that something already let through, and recorded as such, has now been cut off. */
    void recordCut(Decision why) {
        fork().record(why, 0);
    }

    /** Records something that was found in the reply, besides the request's own record. */
    void note(Decision finding, int status) {
        fork(kind).record(finding, status);
    }

    /** A trace for a second look at something that is already open. */
    DecisionRecorder fork() {
        return fork(DecisionRecord.Kind.TUNNEL);
    }

    private DecisionRecorder fork(DecisionRecord.Kind as) {
        DecisionRecorder fork = new DecisionRecorder(caller, as);
        fork.destination = destination;
        fork.address = address;
        fork.request = request;
        return fork;
    }

    /** A UUID of version 7: ids sort by time, and replicas need no coordination. They are no secret. */
    private String newId() {
        ThreadLocalRandom random = ThreadLocalRandom.current();
        long high = time.toEpochMilli() << 16 | 0x7000 | random.nextInt(0x1000);
        return new UUID(high, random.nextLong() >>> 2 | Long.MIN_VALUE).toString();
    }
}
