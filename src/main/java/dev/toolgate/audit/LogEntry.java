package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import org.jspecify.annotations.Nullable;

/** A decision fit to keep. Whatever a caller can make long is already cut, so it is small. */
public record LogEntry(DecisionRecord record) {
    private static final int MAX_METHOD = 64;
    private static final int MAX_NAME = 256;
    private static final int MAX_DETAIL = 512;
    private static final int MAX_PATH = 1024;

    public static LogEntry of(DecisionRecord whole) {
        EgressVerdict reach = whole.reach();
        return new LogEntry(new DecisionRecord(
                whole.id(),
                whole.time(),
                whole.kind(),
                whole.source(),
                whole.namespace(),
                whole.pod(),
                whole.destination(),
                whole.address(),
                cutIfAny(whole.scheme(), MAX_METHOD),
                cutIfAny(whole.method(), MAX_METHOD),
                cutIfAny(whole.path(), MAX_PATH),
                reach == null ? null : new EgressVerdict(reach.reason(), reach.rule(), ""),
                cut(whole.decision()),
                whole.status(),
                whole.duration(),
                whole.labels(),
                whole.policyVersion()));
    }

    /** As the decision log has it, without the line break. */
    public static String lineOf(DecisionRecord whole) {
        byte[] line = JsonLines.encode(whole).line();
        return new String(line, 0, line.length - 1, UTF_8);
    }

    /** The answer and the header changes go too: they may hold credentials, and are never logged. */
    private static Decision cut(Decision whole) {
        McpCall call = whole.mcp();
        return new Decision(
                whole.result(),
                whole.reason(),
                cutIfAny(whole.detail(), MAX_DETAIL),
                whole.rule(),
                call == null ? null : new McpCall(Text.cut(call.method(), MAX_NAME), cutIfAny(call.tool(), MAX_NAME)),
                whole.wouldDeny(),
                whole.approval());
    }

    private static @Nullable String cutIfAny(@Nullable String text, int max) {
        return text == null ? null : Text.cut(text, max);
    }
}
