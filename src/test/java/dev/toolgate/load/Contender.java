package dev.toolgate.load;

import java.time.Duration;

/**
 * A running proxy in the benchmark.
 *
 * @param forward whether callers send it CONNECT, rather than treat it as the origin
 * @param enforcer the gateway that it asks about each call, or null
 */
record Contender(String name, ChildProcess process, int port, int relayPort, boolean forward, ChildProcess enforcer) {
    Contender(String name, ChildProcess process, int port, int relayPort, boolean forward) {
        this(name, process, port, relayPort, forward, null);
    }

    boolean supports(Workload workload) {
        return switch (workload) {
            case DENIED -> !name.equals("nginx") && !name.equals("envoy");
            // The origin answers before it has read a large body, and Envoy then closes the connection.
            case LARGE -> !name.startsWith("envoy");
            case RELAYED -> !name.startsWith("envoy") && !name.equals("haproxy+log");
            case GUARDED -> name.matches("toolgate|baseline|haproxy.*");
            case SEARCHED -> name.matches("toolgate|haproxy");
            case HANDSHAKE -> !name.equals("haproxy+log");
            default -> true;
        };
    }

    /** The gateway that is or serves this contender, or null. */
    GatewayProcess gateway() {
        return (enforcer == null ? process : enforcer) instanceof GatewayProcess gateway ? gateway : null;
    }

    Duration enforcerCpu() {
        return enforcer == null ? Duration.ZERO : enforcer.cpu();
    }
}
