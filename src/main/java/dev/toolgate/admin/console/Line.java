package dev.toolgate.admin.console;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A decision as the page lists it. For a call that would be denied, the reason and the rule are those of the policy in
 * observe mode.
 *
 * @param caller a Pod, or an address that belongs to none
 * @param failure why a call that would be denied then failed
 */
record Line(
        String id,
        long time,
        String kind,
        Category outcome,
        @Nullable String failure,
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
        Decision.@Nullable Approval approval,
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
                record.kind().code(),
                entry.outcome(),
                entry.alsoFailed() ? decision.reason().code() : null,
                entry.workload(),
                record.pod() == null ? Addresses.text(record.source()) : record.namespace() + "/" + record.pod(),
                record.method(),
                destination == null
                        ? null
                        : record.kind() == DecisionRecord.Kind.DNS
                                ? destination.host().text()
                                : destination.toString(),
                record.path(),
                call == null ? null : call.method(),
                call == null ? null : call.tool(),
                (observed == null ? decision.reason() : observed.reason()).code(),
                decision.detail(),
                rule == null ? null : rule.profile(),
                rule == null ? null : rule.rule(),
                decision.approval(),
                record.status(),
                record.duration().toMillis());
    }

    /** The texts that a search looks in, in lower case. */
    Stream<String> texts() {
        return Stream.of(
                        id,
                        kind,
                        workload,
                        caller,
                        method,
                        destination,
                        path,
                        mcpMethod,
                        tool,
                        reason,
                        failure,
                        policy,
                        rule,
                        approval == null ? null : approval.id())
                .filter(Objects::nonNull)
                .map(text -> text.toLowerCase(Locale.ROOT));
    }
}
