package dev.toolgate.policy;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.profile.ChainMatch;

/** How far the checks of a request's body got. */
sealed interface Step {
    record Lacks(Need<?> need) implements Step {}

    /** {@code parsed} is the body that would be sent, and {@code chain} has the changes of any callouts. */
    record Judged(Verdict verdict, ParsedBody parsed, ChainMatch chain) implements Step {}
}
