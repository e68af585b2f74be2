package dev.toolgate.proxy;

import dev.toolgate.proxy.wire.Limits;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;

/** The quota of each address that has a connection open or a request under way. */
final class Quotas {
    private final Map<InetAddress, Quota> byAddress = new ConcurrentHashMap<>();
    private final AtomicLong memoryInAll = new AtomicLong();
    private final Limits limits;
    private final Executor judges;

    Quotas(Limits limits, Executor judges) {
        this.limits = limits;
        this.judges = judges;
    }

    /** Counts one more connection from that address. */
    Quota join(InetAddress address) {
        return byAddress.compute(address, (key, known) -> {
            Quota quota = known == null ? new Quota(limits, memoryInAll, judges, () -> forget(address)) : known;
            quota.openConnection();
            return quota;
        });
    }

    private void forget(InetAddress address) {
        byAddress.computeIfPresent(address, (key, quota) -> quota.isIdle() ? null : quota);
    }
}
