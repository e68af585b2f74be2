package dev.toolgate.policy.profile;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Audit;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A rule's actions, in the form that a decision needs them. */
public record CompiledRule(
        SecurityProfile profile,
        RuleRef ref,
        List<RequestMatcher> matchers,
        boolean bypass,
        boolean refuses,
        @Nullable Denial block,
        @Nullable ToolPolicy tools,
        List<HeaderChange> changes,
        @Nullable TokenTransformation credential,
        List<Audit> audits,
        Actions.@Nullable Tls tls) {

    public static CompiledRule of(SecurityProfile profile, Rule rule) {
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
                block == null ? null : denial(block),
                tools == null ? null : toolPolicy(tools),
                changes(actions),
                actions.token(),
                actions.audit().isEmpty() ? profile.audit() : actions.audit(),
                actions.tls());
    }

    /** What this rule's expressions see. */
    public Facts facts(CallerContext context, Facts.Request request) {
        return context.facts(request, profile, requireNonNull(ref.rule()));
    }

    private static Denial denial(Actions.Response response) {
        return new Denial.Verbatim(response.statusCode(), response.body());
    }

    private static ToolPolicy toolPolicy(Actions.McpToolPolicy policy) {
        Denial denial = denial(policy.denyResponse());
        return new ToolPolicy(
                policy.rules().stream()
                        .map(rule -> new ToolPolicy.ToolRule(
                                rule.method(), ImmutableSet.copyOf(rule.toolNames()), rule.allow()))
                        .toList(),
                policy.allowByDefault(),
                policy.passUnsupportedVersion(),
                detail -> denial);
    }

    private static List<HeaderChange> changes(Actions actions) {
        return Stream.concat(
                        actions.setHeaders().stream()
                                .map(header -> new HeaderChange(header.name(), WireText.toBytes(header.value()))),
                        actions.removeHeaders().stream().map(name -> new HeaderChange(name, null)))
                .toList();
    }
}
