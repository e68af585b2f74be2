package dev.toolgate.analysis;

import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.CredentialPlan;
import dev.toolgate.policy.Destination;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.Token;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
import java.net.InetAddress;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Asks the engine what the proxy asks it, in the same order. It decides nothing itself. */
record Simulation(SimulatedCall question, CallerPolicy policy) {
    /** The provider is never called, and is taken to answer. */
    private static final Token PROVIDED = new Token.Value("credential");

    SimulationResult run() {
        return run(aliases(), question.tls());
    }

    SimulationResult run(Set<Host> aliases, boolean tls) {
        Decision refusal = policy.refusal();
        if (refusal != null) {
            return new SimulationResult(null, null, aliases, null, refusal, false, List.of());
        }
        Destination destination = new Destination(question.destination(), aliases);
        EgressVerdict reach = policy.reachAtBest(destination);
        InetAddress address = null;
        if (reach.refusal() == null || destination.host().isAddress()) {
            address = address(destination);
            reach = policy.reach(destination, address);
        }
        if (reach.refusal() != null) {
            return new SimulationResult(reach, address, aliases, null, reach.refusal(), false, List.of());
        }
        Request request = question.request();
        TunnelPlan plan = tls ? policy.forTls(destination) : request == null ? policy.forOpaque(destination) : null;
        Decision settled = plan instanceof TunnelPlan.Relay relay
                ? relay.decision()
                : plan instanceof TunnelPlan.Close close ? close.decision() : null;
        return settled != null || request == null
                ? new SimulationResult(reach, address, aliases, plan, settled, false, List.of())
                : new SimulationResult(reach, address, aliases, plan, decide(request, aliases), true, List.of());
    }

    /** The names in the caller's policy that are known to resolve to a bare address. */
    Set<Host> aliases() {
        InetAddress address = question.destination().host().address();
        return address == null
                ? Set.of()
                : policy.names().stream()
                        .filter(name -> addressesOf(name).contains(address))
                        .collect(Collectors.toSet());
    }

    private Decision decide(Request request, Set<Host> aliases) {
        Decision decision = policy.match(request, aliases).decide(question.body());
        CredentialPlan injections = CredentialPlan.of(decision);
        return injections == null ? decision : injections.finish(query -> PROVIDED);
    }

    /** The first that may be reached, or else the first. */
    private @Nullable InetAddress address(Destination destination) {
        List<InetAddress> addresses = addressesOf(destination.host());
        return addresses.stream()
                .filter(address -> policy.reach(destination, address).refusal() == null)
                .findFirst()
                .orElse(addresses.isEmpty() ? null : addresses.get(0));
    }

    private List<InetAddress> addressesOf(Host host) {
        InetAddress address = host.address();
        return address == null ? question.addresses().getOrDefault(host, List.of()) : List.of(address);
    }
}
