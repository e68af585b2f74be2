package dev.toolgate.sqlite;

import java.util.concurrent.atomic.AtomicLong;

/** How a store is doing. Safe to share between threads. */
public final class StoreHealth {
    private final AtomicLong replacements = new AtomicLong();
    private volatile boolean failing;

    /** How often it was found damaged or deleted, and started afresh. */
    public long replacements() {
        return replacements.get();
    }

    void replaced() {
        replacements.incrementAndGet();
    }

    public boolean isFailing() {
        return failing;
    }

    public void failing(boolean now) {
        failing = now;
    }
}
