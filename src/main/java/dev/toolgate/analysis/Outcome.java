package dev.toolgate.analysis;

import dev.toolgate.net.Host;
import dev.toolgate.policy.Decision;
import dev.toolgate.policy.Reach;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.TunnelPlan;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * What the engine answers to each of the gateway's questions. One that it never came to is null.
 *
 * @param address the address judged
 * @param plan null for plain HTTP too
 * @param decision for the call as far as it is known; null if the requests inside a tunnel decide
 * @param rulesRan whether the request came to the chain of rules
 * @param unknowns each thing that is not known and could turn the verdict, as a sentence
 */
public record Outcome(
        @Nullable Reach reach,
        @Nullable InetAddress address,
        Set<Host> aliases,
        @Nullable TunnelPlan plan,
        @Nullable Decision decision,
        boolean rulesRan,
        List<String> unknowns) {
    public static Outcome of(Question question, Snapshot snapshot) {
        Trial trial = new Trial(question, question.caller().policy(snapshot));
        Outcome known = trial.run();
        return known.with(new Unknowns(question, snapshot, trial, known).find());
    }

    public Verdict verdict() {
        return decision == null || !unknowns.isEmpty() ? Verdict.UNKNOWN : Verdict.of(decision);
    }

    private Outcome with(List<String> found) {
        return new Outcome(reach, address, aliases, plan, decision, rulesRan, found);
    }
}
