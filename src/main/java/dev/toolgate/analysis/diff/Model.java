package dev.toolgate.analysis.diff;

import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.policy.match.MatchStrength;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Rewrites policies so that the engine can judge a whole class of requests at once. Each condition on a path, a header
 * or the query becomes a switch that a request sets by itself. What turns on an expression, on stored state or on
 * another service is left out, and compared as {@link Terms}.
 */
final class Model {
    private static final TextMatch ON = new TextMatch.Exact("on");
    private static final ToolGuard.Secrets NO_SECRETS =
            new ToolGuard.Secrets(ToolGuard.Secrets.Action.ALLOW, ToolGuard.Secrets.Action.ALLOW, Set.of());

    private final Map<Object, Integer> switches = new HashMap<>();
    private final Map<Integer, TextMatch> pathSwitches = new HashMap<>();
    private final IdentityHashMap<Policy, Policy> rewritten = new IdentityHashMap<>();

    Policy of(Policy policy) {
        return rewritten.computeIfAbsent(policy, this::rewrite);
    }

    /** A piece of a path that the engine finds to meet the condition just that closely. */
    String pathPiece(TextMatch condition, MatchStrength strength) {
        return switch (strength) {
            case AS_SENT -> "-" + number(condition) + "x";
            case CANONICAL -> "-" + number(condition) + "%78";
            case LOOSE -> "-" + number(condition) + "X";
            case NONE -> "";
        };
    }

    /** The header that meets the condition. */
    Map.Entry<String, String> header(Heads.Field condition) {
        return Map.entry("switch-" + number(condition), "on");
    }

    private int number(Object condition) {
        return switches.computeIfAbsent(condition, unused -> switches.size());
    }

    private Policy rewrite(Policy policy) {
        if (policy instanceof SecurityProfile profile) {
            return new SecurityProfile(
                    profile.id(),
                    profile.location(),
                    profile.annotations(),
                    profile.created(),
                    profile.priority(),
                    profile.selector(),
                    profile.rules().stream().map(this::rewrite).toList(),
                    profile.tcpRules(),
                    List.of(),
                    List.of());
        }
        if (policy instanceof ToolGuard guard) {
            return new ToolGuard(
                    guard.id(),
                    guard.location(),
                    guard.annotations(),
                    guard.selector(),
                    rewrite(guard.match()),
                    guard.denyAs(),
                    false,
                    List.of(),
                    List.of(),
                    NO_SECRETS,
                    guard.resources(),
                    guard.prompts());
        }
        return policy;
    }

    private Rule rewrite(Rule rule) {
        Actions actions = rule.actions();
        TokenTransformation token = actions.token();
        // A forecast takes a callout to change nothing, so it can stay.
        return new Rule(
                rule.name(),
                rule.location(),
                rewrite(rule.match()),
                new Actions(
                        actions.bypass(),
                        actions.block(),
                        actions.mcpToolPolicy(),
                        List.of(),
                        List.of(),
                        actions.tls(),
                        actions.callout(),
                        token != null && token.answersLocally() ? token : null,
                        List.of()));
    }

    private List<Match> rewrite(List<Match> matches) {
        return matches.stream()
                .map(match -> new Match(
                        match.domains(),
                        match.paths().stream()
                                .map(path -> pathSwitches.computeIfAbsent(
                                        number(path), number -> TextMatch.Regex.compile("-" + number + "x")))
                                .toList(),
                        match.methods(),
                        match.ports(),
                        match.schemes(),
                        Heads.Field.of(match).stream()
                                .map(field -> new Match.Named(header(field).getKey(), ON))
                                .toList(),
                        List.of()))
                .toList();
    }
}
