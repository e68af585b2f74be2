package dev.toolgate.sandbox.doctor;

import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * What listens at an address: the gateway, another server, or nothing. The probe does not send the URL, which may be
 * secret.
 */
record ListenerProbe(InetSocketAddress address, Listener listener, String detail) {
    enum Listener {
        GATEWAY,
        OTHER,
        NONE
    }

    /** Probes in parallel, since behind a firewall that drops packets each probe takes the whole timeout. */
    static List<ListenerProbe> atAll(List<InetSocketAddress> addresses, boolean proxied, Duration timeout) {
        List<CompletableFuture<ListenerProbe>> probes = addresses.stream()
                .map(address -> CompletableFuture.supplyAsync(
                        () -> at(address, proxied, timeout), task -> new Thread(task, "toolgate-probe").start()))
                .toList();
        return probes.stream().map(CompletableFuture::join).toList();
    }

    private static ListenerProbe at(InetSocketAddress address, boolean proxied, Duration timeout) {
        boolean connected = false;
        try (Probe probe = new Probe(address, timeout)) {
            connected = true;
            return probe.queryGateway(proxied, null).fromGateway()
                    ? new ListenerProbe(address, Listener.GATEWAY, "is captured by the gateway")
                    : new ListenerProbe(address, Listener.OTHER, "answers, and is not the gateway");
        } catch (IOException e) {
            return connected
                    ? new ListenerProbe(address, Listener.OTHER, "accepts a connection, and is not the gateway")
                    : new ListenerProbe(
                            address, Listener.NONE, "cannot be reached (" + RejectedException.rootMessage(e) + ")");
        }
    }

    @Override
    public String toString() {
        return Authority.of(address) + " " + detail;
    }
}
