package dev.toolgate.analysis;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.net.Text;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reads a decision's record as a call that can be asked again. */
public final class Recorded {
    private static final Set<Reason> BY_BODY_FORM = EnumSet.of(
            Reason.BODY_TOO_LARGE,
            Reason.UNREADABLE_BODY,
            Reason.AMBIGUOUS_CALL,
            Reason.MCP_HEADER_MISMATCH,
            Reason.UNSUPPORTED_MCP_VERSION);

    /** Those that end a call before a policy has its say, or by the state of a running gateway. */
    private static final Set<Reason> NOT_BY_POLICY = EnumSet.of(
            Reason.CHECKUP,
            Reason.NOT_READY,
            Reason.LOOKUP_DENIED,
            Reason.TOO_MANY_WAITING,
            Reason.DECISION_TIMEOUT,
            Reason.STATE_FAILED,
            Reason.REVOKED,
            Reason.OWN_LISTENER,
            Reason.SNI_MISMATCH,
            Reason.HOST_MISMATCH,
            Reason.BAD_REQUEST,
            Reason.CALLER_TLS_FAILED,
            Reason.HEAD_TOO_LARGE,
            Reason.CALLER_TIMEOUT,
            Reason.TOO_MANY_CONNECTIONS,
            Reason.TOO_MANY_STREAMS,
            Reason.BODY_MEMORY_FULL,
            Reason.CREDENTIAL_FAILED,
            Reason.HEADER_FAILED,
            Reason.CALLOUT_DENIED,
            Reason.CALLOUT_FAILED,
            Reason.TOO_MANY_APPROVALS,
            Reason.APPROVAL_FAILED,
            Reason.RATE_LIMITED,
            Reason.TOOL_CHANGED,
            Reason.PIN_MISMATCH,
            Reason.ENVOY_FAILED,
            Reason.SECRET_IN_REPLY,
            Reason.SECRET_REDACTED,
            Reason.DNS_FAILED,
            Reason.CALLER_HUNG_UP,
            Reason.DRAIN_TIMEOUT,
            Reason.INTERNAL_ERROR);

    private static final Set<String> BODILESS = Set.of("GET", "HEAD", "DELETE", "OPTIONS");

    private Recorded() {}

    /** What the policy said at the time, even if the origin then failed; unknown if it had no say. */
    public static Prediction verdict(DecisionRecord record) {
        Decision decision = record.decision();
        if (decision.approval() != null) {
            return Prediction.APPROVAL;
        }
        // A record names the call only once it was judged, and a caller may hang up while the origin works on it.
        boolean judged = (decision.reason() == Reason.CALLER_HUNG_UP || decision.reason() == Reason.DRAIN_TIMEOUT)
                && decision.mcp() != null;
        if (record.destination() == null || (NOT_BY_POLICY.contains(decision.reason()) && !judged)) {
            return Prediction.UNKNOWN;
        }
        return decision.result() == Result.BLOCKED ? Prediction.DENIED : Prediction.ALLOWED;
    }

    /** Null if the record has no destination. */
    public static @Nullable SimulatedCall question(DecisionRecord record, Snapshot snapshot, Hints hints) {
        Authority destination = record.destination();
        if (destination == null) {
            return null;
        }
        Set<MissingInput> gaps = EnumSet.noneOf(MissingInput.class);
        SimulatedCaller caller = caller(record, snapshot, hints.labels(), gaps);
        InetAddress address = record.address();
        Map<Host, List<InetAddress>> addresses = new HashMap<>(hints.addresses());
        if (address != null) {
            addresses.put(destination.host(), List.of(address));
        }
        String method = record.method();
        String scheme = record.scheme();
        String path = record.path();
        Decision decision = record.decision();
        if (method == null || scheme == null || path == null) {
            boolean tls = decision.reason() != Reason.NOT_INSPECTABLE;
            if (tls && decision.reason() != Reason.TLS_DENIED) {
                gaps.add(MissingInput.PROTOCOL);
            }
            return new SimulatedCall(caller, destination, tls, null, Body.EMPTY, addresses, gaps);
        }
        gaps.add(MissingInput.HEADERS_AND_QUERY);
        if (Text.isCut(path)) {
            gaps.add(MissingInput.WHOLE_PATH);
        }
        McpCall call = wholeCall(decision);
        if (call != null) {
            gaps.add(MissingInput.ARGUMENTS);
        } else if (mayHaveBody(record)) {
            gaps.add(MissingInput.BODY);
        }
        // A call that a tool policy judged by its name had a version that the gateway knows.
        Headers headers = call == null ? Headers.of() : Headers.of(McpBodies.VERSION_HEADER, McpBodies.VERSION);
        return new SimulatedCall(
                caller,
                destination,
                scheme.equals("https"),
                new Request(method, scheme, destination, path, headers),
                call == null ? Body.EMPTY : McpBodies.call(call.method(), call.tool(), null),
                addresses,
                gaps);
    }

    /** What the call asked for, to follow its URL; empty if that is not known. */
    public static String subject(Decision decision) {
        McpCall call = decision.mcp();
        return call == null ? "" : call.tool() == null ? ", " + call.method() : ", tool " + call.tool();
    }

    /** A GET and its like are taken to have none, unless one was read. */
    public static boolean mayHaveBody(DecisionRecord record) {
        Decision decision = record.decision();
        return (record.method() != null && !BODILESS.contains(record.method()))
                || decision.mcp() != null
                || isOdd(decision);
    }

    /** Whether a tool policy found fault with the form of the body, whether or not it let it pass. */
    public static boolean isOdd(Decision decision) {
        Decision.WouldDeny observed = decision.wouldDeny();
        if (observed != null) {
            return BY_BODY_FORM.contains(observed.reason());
        }
        return BY_BODY_FORM.contains(decision.reason())
                || (decision.reason() == Reason.RULES_PASSED && decision.detail() != null);
    }

    /** Null unless the body was one well-formed call, and its names are whole. */
    private static @Nullable McpCall wholeCall(Decision decision) {
        McpCall call = decision.mcp();
        if (call == null || isOdd(decision) || Text.isCut(call.method())) {
            return null;
        }
        return call.tool() != null && Text.isCut(call.tool()) ? null : call;
    }

    private static SimulatedCaller caller(
            DecisionRecord record, Snapshot snapshot, @Nullable Map<String, String> labels, Set<MissingInput> gaps) {
        String namespace = record.namespace();
        String name = record.pod();
        if (namespace == null || name == null) {
            return SimulatedCaller.at(record.source(), snapshot);
        }
        if (record.labels() != null) {
            return SimulatedCaller.imagined(
                    namespace, name, requireNonNullElse(labels, record.labels()), record.source());
        }
        Pod pod = SimulatedCaller.find(namespace, name, snapshot);
        if (pod != null) {
            return new SimulatedCaller(pod, record.source());
        }
        if (labels == null) {
            gaps.add(MissingInput.LABELS);
        }
        return SimulatedCaller.imagined(namespace, name, labels == null ? Map.of() : labels, record.source());
    }
}
