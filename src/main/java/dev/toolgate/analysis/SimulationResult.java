package dev.toolgate.analysis;

import dev.toolgate.net.Host;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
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
public record SimulationResult(
        @Nullable EgressVerdict reach,
        @Nullable InetAddress address,
        Set<Host> aliases,
        @Nullable TunnelPlan plan,
        @Nullable Decision decision,
        boolean rulesRan,
        List<String> unknowns) {
    public static SimulationResult of(SimulatedCall question, Snapshot snapshot) {
        Simulation simulation = new Simulation(question, question.caller().policy(snapshot));
        SimulationResult known = simulation.run();
        return known.with(new Unknowns(question, snapshot, simulation, known).find());
    }

    public Prediction verdict() {
        return decision == null || !unknowns.isEmpty() ? Prediction.UNKNOWN : Prediction.of(decision);
    }

    private SimulationResult with(List<String> found) {
        return new SimulationResult(reach, address, aliases, plan, decision, rulesRan, found);
    }
}
