package dev.toolgate.analysis.diff;

import com.google.common.collect.ImmutableMap;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.PolicyAnnotations;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import java.util.Map;

/** The fields that this package has been taught. A policy in which any other differs cannot be proved. */
final class Understood {
    static final Map<Class<?>, String> FIELDS = ImmutableMap.<Class<?>, String>builder()
            .put(SecurityProfile.class, "id location annotations created priority selector rules tcpRules inputs audit")
            .put(Rule.class, "name location match actions")
            .put(Match.class, "domains paths methods ports schemes headers queryParams")
            .put(Actions.class, "bypass block mcpToolPolicy setHeaders removeHeaders tls callout token audit")
            .put(Actions.McpToolPolicy.class, "rules allowByDefault passUnsupportedVersion denyResponse")
            .put(Actions.McpRule.class, "method toolNames allow location")
            .put(Actions.Header.class, "name value template")
            .put(TokenTransformation.class, "source blocksOnFailure type")
            .put(TcpRule.class, "name location allow match")
            .put(TcpRule.Target.class, "cidrs ports")
            .put(TrafficPolicy.class, "id location annotations created priority selector egress ingress reach")
            .put(TrafficRule.class, "name location allow from to ports")
            .put(TrafficRule.Ports.class, "protocol first last")
            .put(
                    ToolGuard.class,
                    "id location annotations selector match denyAs hideDeniedTools tools require secrets resources prompts")
            .put(ToolGuard.Tool.class, "label location names require rateLimit pin marks approval")
            .put(ToolGuard.Requirement.class, "rule message")
            .put(ToolGuard.RateLimit.class, "calls per")
            .put(ToolGuard.Approval.class, "when timeout")
            .put(ToolGuard.Secrets.class, "inRequests inReplies exceptTools")
            .put(PolicyAnnotations.class, "observing silenced")
            .put(LabelSelector.class, "requirements")
            .buildOrThrow();

    private Understood() {}
}
