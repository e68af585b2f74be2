package dev.toolgate.proxy.origin;

import dev.toolgate.policy.Route;
import dev.toolgate.proxy.wire.OriginConnection;
import io.netty.util.concurrent.Promise;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.BooleanSupplier;

/** One caller's requests that have no connection to one origin yet, and the dials under way for them. */
final class DialQueue {
    /**
     * Thousands of handshakes at once would keep the loop from its other callers. An HTTP/2 origin needs none of them
     * once the first has ended.
     */
    private static final int MAX_DIALS = 32;

    record PendingAcquire(Route route, BooleanSupplier abandoned, Promise<OriginConnection> connection) {}

    final Queue<PendingAcquire> pending = new ArrayDeque<>();
    int dials;

    boolean mayDial() {
        return dials < MAX_DIALS;
    }

    boolean isOver() {
        return dials == 0 && pending.isEmpty();
    }
}
