package dev.toolgate.load;

/**
 * A running proxy in the benchmark.
 *
 * @param forward whether callers send it CONNECT, rather than treat it as the origin
 */
record Contender(String name, ChildProcess process, int port, int relayPort, boolean forward) {
    boolean supports(Workload workload) {
        return workload != Workload.DENIED || !name.equals("nginx");
    }
}
