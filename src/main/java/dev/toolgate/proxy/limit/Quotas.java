package dev.toolgate.proxy.limit;

import dev.toolgate.proxy.wire.Limits;
import java.net.InetAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;

/** The quota of each address that has a connection open or a request under way. */
public final class Quotas {
    private final Map<InetAddress, Quota> byAddress = new ConcurrentHashMap<>();
    private final AtomicLong memoryInAll = new AtomicLong();
    private final Limits limits;
    private final Workers workers;

    public Quotas(Limits limits, Workers workers) {
        this.limits = limits;
        this.workers = workers;
    }

    /** Counts one more connection from that address. */
    public Quota join(InetAddress address) {
        return byAddress.compute(address, (key, known) -> {
            Quota quota = known == null ? new Quota(limits, memoryInAll, workers, () -> forget(address)) : known;
            quota.openConnection();
            return quota;
        });
    }

    private void forget(InetAddress address) {
        byAddress.computeIfPresent(address, (key, quota) -> quota.isIdle() ? null : quota);
    }
}
