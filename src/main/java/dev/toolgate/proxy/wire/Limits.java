package dev.toolgate.proxy.wire;

import java.time.Duration;

/** The bounds on what a caller or an origin can make the gateway hold or wait for. Sizes are in bytes. */
public record Limits(
        int headerSize,
        int connectionsPerCaller,
        int streamsPerCaller,
        long bodyMemoryPerCaller,
        long bodyMemory,
        int dnsCacheSize,
        Duration headTimeout,
        Duration bodyTimeout,
        Duration idleTimeout,
        Duration connectTimeout,
        Duration replyTimeout) {}
