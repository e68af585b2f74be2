package dev.toolgate.proxy;

import dev.toolgate.credential.Credentials;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.policy.Ledger;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.proxy.origin.Dialer;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.wire.Limits;
import io.netty.channel.EventLoop;
import java.util.function.Supplier;

/** One event loop and what its connections work with. The router, dialer and pool are its own, so need no locks. */
record LoopContext(
        EventLoop executor,
        GatewaySettings settings,
        Supplier<Snapshot> policy,
        Credentials credentials,
        Ledger ledger,
        LegacySessions sessions,
        DecisionSink records,
        Router router,
        Dialer dialer,
        OriginPool pool) {

    Limits limits() {
        return settings.limits();
    }
}
