package dev.toolgate.sandbox.doctor;

import dev.toolgate.net.Authority;
import dev.toolgate.proxy.wire.RejectedException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** Who answers at an address. A knock says nothing of the URL, as anyone may be listening. */
record ListenerProbe(InetSocketAddress address, Answerer answerer, String detail) {
    enum Answerer {
        GATEWAY,
        STRANGER,
        NOBODY
    }

    /** Knocks at all at once, since a firewall that drops makes each wait for the whole timeout. */
    static List<ListenerProbe> atAll(List<InetSocketAddress> addresses, boolean proxied, Duration timeout) {
        List<CompletableFuture<ListenerProbe>> knocks = addresses.stream()
                .map(address -> CompletableFuture.supplyAsync(
                        () -> at(address, proxied, timeout), task -> new Thread(task, "knock").start()))
                .toList();
        return knocks.stream().map(CompletableFuture::join).toList();
    }

    private static ListenerProbe at(InetSocketAddress address, boolean proxied, Duration timeout) {
        boolean connected = false;
        try (Probe probe = new Probe(address, timeout)) {
            connected = true;
            return probe.checkup(proxied, null).fromGateway()
                    ? new ListenerProbe(address, Answerer.GATEWAY, "is captured by the gateway")
                    : new ListenerProbe(address, Answerer.STRANGER, "answers, and is not the gateway");
        } catch (IOException e) {
            return connected
                    ? new ListenerProbe(address, Answerer.STRANGER, "accepts a connection, and is not the gateway")
                    : new ListenerProbe(
                            address, Answerer.NOBODY, "cannot be reached (" + RejectedException.rootMessage(e) + ")");
        }
    }

    @Override
    public String toString() {
        return Authority.of(address) + " " + detail;
    }
}
