package dev.toolgate.proxy;

import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.client.LoopContext;
import dev.toolgate.proxy.limit.Quotas;
import dev.toolgate.proxy.wire.Transport;
import io.netty.channel.EventLoopGroup;
import java.util.List;

/** What the gateway lends to a front that has its own listener, so that both run on the same threads and limits. */
public record SharedParts(EventLoopGroup group, Transport transport, List<LoopContext> loops, Quotas quotas) {
    /** That of the event loop that is calling. */
    public LoopContext currentLoop() {
        for (LoopContext loop : loops) {
            if (loop.executor().inEventLoop()) {
                return loop;
            }
        }
        throw new IllegalStateException("not on an event loop");
    }

    public GatewaySettings settings() {
        return loops.get(0).settings();
    }
}
