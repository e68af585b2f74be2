package dev.toolgate.audit;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Ascii;
import com.google.common.base.Enums;
import com.google.common.collect.Maps;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Undoes {@link JsonLines}. Of the gateway's own answer only the status comes back, and of header changes nothing. */
final class LogLine {
    private static final double NANOS_PER_MILLI = 1e6;

    private final JsonNode fields;

    private LogLine(JsonNode fields) {
        this.fields = fields;
    }

    static DecisionRecord parse(String line) {
        return new LogLine(JsonMapper.shared().readTree(line)).record();
    }

    private DecisionRecord record() {
        String id = required("id");
        String host = text("host");
        String address = text("address");
        Decision decision = decision();
        return new DecisionRecord(
                id,
                Instant.parse(required("time")),
                code("kind", DecisionRecord.Kind.class),
                Addresses.parse(required("source")),
                text("namespace"),
                text("pod"),
                host == null ? null : new Authority(Host.parse(host), number("port")),
                address == null ? null : Addresses.parse(address),
                text("scheme"),
                text("method"),
                text("path"),
                reach(),
                decision,
                number("status"),
                Duration.ofNanos(Math.round(fields.path("durationMs").asDouble(0) * NANOS_PER_MILLI)),
                labels(),
                text("policyVersion"));
    }

    private @Nullable Map<String, String> labels() {
        JsonNode labels = fields.get("labels");
        if (labels == null) {
            return null;
        }
        checkArgument(
                labels.isObject() && labels.valueStream().allMatch(JsonNode::isString),
                "labels must map names to text");
        return Maps.toMap(labels.propertyNames(), name -> labels.get(name).stringValue());
    }

    private Decision decision() {
        Result result = code("result", Result.class);
        String method = text("mcpMethod");

        return new Decision(
                result,
                code("reason", Reason.class),
                text("detail"),
                rule("profile", "rule"),
                method == null ? null : new McpCall(method, text("tool")),
                text("wouldDeny") == null
                        ? null
                        : new Decision.WouldDeny(
                                code("wouldDeny", Reason.class), rule("wouldDenyProfile", "wouldDenyRule")),
                text("approval") == null ? null : new Decision.Approval(required("approval"), text("decidedBy")));
    }

    private @Nullable EgressVerdict reach() {
        if (text("reach") == null) {
            return null;
        }
        Reason reason = code("reach", Reason.class);
        return new EgressVerdict(reason, rule("trafficPolicy", "trafficRule"), "");
    }

    private @Nullable RuleRef rule(String policyField, String ruleField) {
        String policy = text(policyField);
        return policy == null ? null : new RuleRef(policy, text(ruleField));
    }

    private <E extends Enum<E>> E code(String name, Class<E> type) {
        String code = required(name);
        E constant = Enums.getIfPresent(type, Ascii.toUpperCase(code)).orNull();
        if (constant == null) {
            throw new IllegalArgumentException("this version of Toolgate knows no " + name + " " + code);
        }
        return constant;
    }

    private int number(String name) {
        checkArgument(fields.path(name).isInt(), "%s must be a whole number", name);
        return fields.path(name).intValue();
    }

    private String required(String name) {
        String text = text(name);
        if (text == null) {
            throw new IllegalArgumentException("it has no " + name);
        }
        return text;
    }

    private @Nullable String text(String name) {
        JsonNode value = fields.get(name);
        checkArgument(value == null || value.isString(), "%s must be text", name);
        return value == null ? null : value.stringValue();
    }
}
