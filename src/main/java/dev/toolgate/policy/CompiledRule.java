package dev.toolgate.policy;

import com.google.common.collect.ImmutableSet;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Audit;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.RuleRef;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rule's actions, in the form that a decision needs them. */
record CompiledRule(
        SecurityProfile profile,
        RuleRef ref,
        List<RequestMatcher> matchers,
        boolean bypass,
        boolean refuses,
        @Nullable LocalReply block,
        @Nullable ToolPolicy tools,
        List<HeaderChange> changes,
        @Nullable TokenTransformation credential,
        List<Audit> audits,
        Actions.@Nullable Tls tls) {

    static CompiledRule of(SecurityProfile profile, Rule rule) {
        Actions actions = rule.actions();
        Actions.Response block = actions.block();
        Actions.McpToolPolicy tools = actions.mcpToolPolicy();
        return new CompiledRule(
                profile,
                new RuleRef(profile.id().qualifiedName(), rule.name()),
                rule.match().stream()
                        .map(match -> new RequestMatcher(match, tools != null))
                        .toList(),
                actions.bypass(),
                actions.refuses(),
                block == null ? null : answer(block),
                tools == null ? null : toolPolicy(tools),
                changes(actions),
                actions.token(),
                actions.audit().isEmpty() ? profile.audit() : actions.audit(),
                actions.tls());
    }

    private static LocalReply answer(Actions.Response response) {
        return LocalReply.text(response.statusCode(), response.body());
    }

    private static ToolPolicy toolPolicy(Actions.McpToolPolicy policy) {
        return new ToolPolicy(
                policy.rules().stream()
                        .map(rule -> new ToolPolicy.ToolRule(
                                rule.method(), ImmutableSet.copyOf(rule.toolNames()), rule.allow()))
                        .toList(),
                policy.allowByDefault(),
                policy.passUnsupportedVersion(),
                answer(policy.denyResponse()));
    }

    private static List<HeaderChange> changes(Actions actions) {
        return Stream.concat(
                        actions.setHeaders().stream()
                                .map(header -> new HeaderChange(header.name(), WireText.toBytes(header.value()))),
                        actions.removeHeaders().stream().map(name -> new HeaderChange(name, null)))
                .toList();
    }
}
