package dev.toolgate.proxy.client;

import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.proxy.origin.Dialer;
import dev.toolgate.proxy.origin.OriginPool;
import io.netty.channel.EventLoop;
import java.util.function.Supplier;

/** One event loop and what its connections work with. The dialer and the pool are its own, so they need no locks. */
public record LoopContext(
        EventLoop executor,
        GatewaySettings settings,
        Supplier<Snapshot> policy,
        Enforcer enforcer,
        DecisionSink records,
        LegacySessions sessions,
        Dialer dialer,
        OriginPool pool) {}
