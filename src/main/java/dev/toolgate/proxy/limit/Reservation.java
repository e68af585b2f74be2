package dev.toolgate.proxy.limit;

import dev.toolgate.enforce.RejectedException;

/** An amount of a caller's memory that grows and shrinks. For one thread at a time. */
public final class Reservation {
    private final Quota quota;
    private long bytes;

    public Reservation(Quota quota) {
        this.quota = quota;
    }

    public void resize(long wanted) throws RejectedException {
        if (wanted > bytes) {
            quota.reserve(wanted - bytes);
        } else if (wanted < bytes) {
            quota.release(bytes - wanted);
        }
        bytes = wanted;
    }

    public void release() {
        quota.release(bytes);
        bytes = 0;
    }
}
