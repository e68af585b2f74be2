package dev.toolgate.analysis.check;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.mcp.ParsedBody;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** The mistakes inside one {@code mcpToolPolicy}, and the ways round it on its own host. */
record ToolChecks(CheckContext context, Findings findings) {

    void run() {
        for (List<RuleTarget> targets : context.rules) {
            RuleTarget first = targets.get(0);
            Actions.McpToolPolicy policy = first.actions().mcpToolPolicy();
            if (policy != null) {
                ToolList tools = ToolList.of(policy);
                policy.rules().forEach(rule -> toolRule(first.profile(), tools, rule));
                defaults(targets, tools);
                if (tools.deniesAny()) {
                    openRoutes(targets);
                }
                if (!policy.allowByDefault() || context.options.denyUnreadable()) {
                    formPosts(targets);
                }
            }
        }
    }

    static void wildcards(Findings findings, Policy policy, Location location, List<String> names, String consequence) {
        List<String> starred = names.stream().filter(name -> name.contains("*")).toList();
        if (!starred.isEmpty()) {
            findings.add(
                    Code.WILDCARD_TOOL_NAME,
                    policy,
                    location,
                    "a tool name has a *, which is not a wildcard: " + Findings.listed(starred),
                    "Names are compared exactly, so " + consequence + ".",
                    "List each tool by its full name. An empty list of names stands for every tool.");
        }
    }

    private void toolRule(SecurityProfile profile, ToolList tools, Actions.McpRule rule) {
        if (!rule.method().equals(ParsedBody.Message.TOOLS_CALL)) {
            findings.add(
                    Code.OTHER_METHOD,
                    profile,
                    rule.location(),
                    "a tool rule is on " + rule.method() + ", and only tools/call is judged",
                    "The rule does nothing: " + rule.method() + " passes with or without it.",
                    "Remove the rule. To filter lists or restrict resources and prompts, use a ToolGuard.");
            return;
        }
        String verb = rule.allow() ? "allow" : "deny";
        wildcards(
                findings, profile, rule.location(), rule.toolNames(), "the rule does not " + verb + " the tools meant");
        hidden(profile, tools, rule);
    }

    @SuppressWarnings("ReferenceEquality") // two rules on one line can be equal
    private void hidden(SecurityProfile profile, ToolList tools, Actions.McpRule rule) {
        Map<String, Actions.McpRule> earlier = new LinkedHashMap<>();
        if (rule.toolNames().isEmpty() && tools.rest() != rule) {
            earlier.put("every tool", requireNonNull(tools.rest()));
        }
        for (String name : rule.toolNames()) {
            Actions.McpRule deciding = requireNonNull(tools.deciding(name));
            if (deciding != rule) {
                earlier.put(name, deciding);
            }
        }
        if (earlier.isEmpty()) {
            return;
        }
        List<String> overruled = List.copyOf(Maps.filterValues(earlier, other -> other.allow() != rule.allow())
                .keySet());
        Actions.McpRule hiding =
                requireNonNull(earlier.get(Iterables.get(overruled.isEmpty() ? earlier.keySet() : overruled, 0)));
        findings.add(
                Code.HIDDEN_TOOL_RULE,
                profile,
                rule.location(),
                "an earlier tool rule (" + hiding.location()
                        + (hiding.toolNames().isEmpty() ? ", whose empty toolNames covers every tool" : "")
                        + ") decides first",
                overruled.isEmpty()
                        ? "This rule does nothing for " + Findings.listed(earlier.keySet()) + "."
                        : "Despite this rule, calls are " + (rule.allow() ? "denied" : "allowed") + " for "
                                + Findings.listed(overruled) + ".",
                "The first rule that covers a tool decides: move this one up, or name each tool once.");
    }

    private void defaults(List<RuleTarget> targets, ToolList tools) {
        RuleTarget rule = targets.get(0);
        boolean allowByDefault = tools.policy().allowByDefault();
        if (allowByDefault && tools.allowsUnnamed()) {
            rule.report(
                    findings,
                    Code.DEFAULT_ALLOW,
                    "has defaultAction: allow",
                    "Every tool" + (tools.denied().isEmpty() ? "" : " but " + Findings.listed(tools.denied()))
                            + " gets through, including any that the server adds or renames later.",
                    "Set defaultAction: deny, and list the tools to allow.");
        }
        if (allowByDefault && tools.deniesAny() && !context.options.denyUnreadable() && !deniesUnreadable(targets)) {
            rule.report(
                    findings,
                    Code.DENY_LIST,
                    "denies tools under defaultAction: allow, but only an allow-list holds against a hostile caller",
                    "A body that the gateway cannot read gets through, so a denied call can be sent in another charset"
                            + " or coding, or over a WebSocket, if the server takes that.",
                    "Set defaultAction: deny, or run the gateway and this check with --deny-unreadable.");
        }
        if (tools.policy().passUnsupportedVersion()) {
            rule.report(
                    findings,
                    Code.VERSION_PASSTHROUGH,
                    "has unsupportedVersionAction: passthrough",
                    "Any tool gets past this rule if the call's MCP-Protocol-Version header is "
                            + (context.options.assumedMcpVersion() == null ? "missing or unknown" : "unknown")
                            + ", and the caller chooses that header.",
                    "Set unsupportedVersionAction: deny. Serve old clients with --assume-mcp-version.");
        }
    }

    /**
     * Whether a guard covers every target, and so denies unreadable bodies. That does not help with an unknown MCP
     * version.
     */
    private boolean deniesUnreadable(List<RuleTarget> targets) {
        return targets.stream()
                .allMatch(target -> context.isGuarded(
                        target.callers(), target.destinations(), guard -> Matches.covers(guard, target.match())));
    }

    private void openRoutes(List<RuleTarget> targets) {
        for (RuleTarget target : targets) {
            List<String> gaps = gaps(target);
            if (!gaps.isEmpty()) {
                target.report(
                        findings,
                        Code.OPEN_ROUTE,
                        "leaves " + target.destinations() + " open " + String.join(", and ", gaps),
                        "If the server also answers MCP there, this tool policy does not see the call.",
                        "Match on the domain alone, or block the rest of the host.");
                return;
            }
        }
    }

    private List<String> gaps(RuleTarget target) {
        Match match = target.match();
        List<String> schemes = Matches.schemes(match);
        List<String> gaps = new ArrayList<>();
        for (String scheme : Matches.SCHEMES) {
            if (!schemes.contains(scheme) && isOpen(target, List.of(scheme), List.of())) {
                gaps.add("over " + scheme);
            }
        }
        if (!match.ports().isEmpty() && isOpen(target, schemes, List.of())) {
            gaps.add("on other ports");
        }
        boolean conditional = !match.headers().isEmpty() || !match.queryParams().isEmpty() || !Matches.takesPost(match);
        if ((conditional || !Matches.hasEveryPath(match)) && isOpen(target, schemes, match.ports())) {
            gaps.add(conditional ? "to requests that differ in method, path, header or query" : "on other paths");
        }
        return gaps;
    }

    /**
     * Whether some POST on those schemes and ports avoids every tool policy and block. Guards do not count, as they
     * have no list of allowed tools.
     */
    private boolean isOpen(RuleTarget target, List<String> schemes, List<Integer> ports) {
        return schemes.stream().anyMatch(scheme -> {
            Match posts =
                    new Match(List.of(), List.of(), List.of("POST"), ports, List.of(scheme), List.of(), List.of());
            return !context.isCovered(target, posts, other -> closes(other, target));
        });
    }

    private static boolean closes(RuleTarget other, RuleTarget target) {
        Actions.McpToolPolicy tools = other.actions().mcpToolPolicy();
        return other.blocks()
                || (tools != null
                        && !other.actions().bypass()
                        && (other.position() == target.position()
                                || !ToolList.of(tools).allowsUnnamed()));
    }

    private void formPosts(List<RuleTarget> targets) {
        List<DestinationSet> hosts = targets.stream()
                .filter(target -> Matches.hasEveryPath(target.match()) && Matches.takesPost(target.match()))
                .map(RuleTarget::destinations)
                .distinct()
                .toList();
        if (!hosts.isEmpty()) {
            targets.get(0)
                    .report(
                            findings,
                            Code.NO_PATHS,
                            "has a tool policy on every path of " + Findings.listed(hosts),
                            "Every body there that is not JSON is denied, so OAuth form posts such as a token request fail.",
                            "If the host also serves OAuth or uploads, give the MCP endpoint in paths.");
        }
    }
}
