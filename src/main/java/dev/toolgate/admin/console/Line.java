package dev.toolgate.admin.console;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import java.util.Locale;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A decision as the page lists it. For a call that would be denied, the reason and the rule are those of the policy in
 * observe mode.
 *
 * @param caller a Pod, or an address that belongs to none
 */
record Line(
        String id,
        long time,
        Category outcome,
        String workload,
        String caller,
        @Nullable String method,
        @Nullable String destination,
        @Nullable String path,
        @Nullable String mcpMethod,
        @Nullable String tool,
        String reason,
        @Nullable String detail,
        @Nullable String policy,
        @Nullable String rule,
        int status,
        long durationMs) {

    static Line of(Recent.Entry entry) {
        DecisionRecord record = entry.record();
        Decision decision = record.decision();
        Decision.WouldDeny observed = entry.outcome() == Category.WOULD_DENY ? decision.wouldDeny() : null;
        RuleRef rule = observed == null ? decision.rule() : observed.rule();
        McpCall call = decision.mcp();
        Authority destination = record.destination();
        return new Line(
                record.id(),
                record.time().toEpochMilli(),
                entry.outcome(),
                entry.workload(),
                record.pod() == null ? Addresses.text(record.source()) : record.namespace() + "/" + record.pod(),
                record.method(),
                destination == null ? null : destination.toString(),
                record.path(),
                call == null ? null : call.method(),
                call == null ? null : call.tool(),
                (observed == null ? decision.reason() : observed.reason()).code(),
                decision.detail(),
                rule == null ? null : rule.profile(),
                rule == null ? null : rule.rule(),
                record.status(),
                record.duration().toMillis());
    }

    /** The word must be in lower case. */
    boolean mentions(String word) {
        return Stream.of(id, workload, caller, method, destination, path, mcpMethod, tool, reason, policy, rule)
                .anyMatch(text -> text != null && text.toLowerCase(Locale.ROOT).contains(word));
    }
}
