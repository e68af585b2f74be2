package dev.toolgate.policy.profile;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Audit;
import dev.toolgate.manifest.HeaderNames;
import dev.toolgate.manifest.HttpCallout;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A rule's actions, in the form that a decision needs them.
 *
 * @param templates the headers that are not among {@code changes} until the rule is {@link #rendered}
 */
public record CompiledRule(
        SecurityProfile profile,
        RuleRef ref,
        List<RequestMatcher> matchers,
        boolean bypass,
        boolean refuses,
        @Nullable Denial block,
        @Nullable ToolPolicy tools,
        List<HeaderChange> changes,
        List<Actions.Header> templates,
        @Nullable HttpCallout callout,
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
                        .map(match -> new RequestMatcher(match, tools != null || actions.callout() != null))
                        .toList(),
                actions.bypass(),
                actions.refuses(),
                block == null ? null : denial(block),
                tools == null ? null : toolPolicy(tools),
                changes(actions),
                actions.setHeaders().stream()
                        .filter(header -> header.template() != null)
                        .toList(),
                actions.callout(),
                actions.token(),
                actions.audit().isEmpty() ? profile.audit() : actions.audit(),
                actions.tls());
    }

    /** What this rule's expressions see. */
    public Facts facts(CallerContext context, Facts.Request request) {
        return context.facts(request, profile, requireNonNull(ref.rule()));
    }

    /** This rule as it acts on one request. */
    public CompiledRule withChanges(List<HeaderChange> others) {
        return new CompiledRule(
                profile,
                ref,
                matchers,
                bypass,
                refuses,
                block,
                tools,
                others,
                List.of(),
                callout,
                credential,
                audits,
                tls);
    }

    /** With its templates filled in for that request. */
    CompiledRule rendered(CallerContext context, Request request) throws ExpressionException {
        Facts facts = facts(context, CallerContext.describe(request));
        List<HeaderChange> all = new ArrayList<>();
        for (Actions.Header header : templates) {
            String value = requireNonNull(header.template()).render(facts);
            if (!HeaderNames.isValue(value)) {
                throw new ExpressionException(
                        "the value for " + header.name() + " holds a line break or another control character");
            }
            all.add(new HeaderChange(header.name(), WireText.toBytes(value.strip())));
        }
        all.addAll(changes);
        return withChanges(all);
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
                                .filter(header -> header.template() == null)
                                .map(header -> new HeaderChange(header.name(), WireText.toBytes(header.value()))),
                        actions.removeHeaders().stream().map(name -> new HeaderChange(name, null)))
                .toList();
    }
}
