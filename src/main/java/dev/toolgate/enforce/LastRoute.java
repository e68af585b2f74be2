package dev.toolgate.enforce;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Route;
import java.util.concurrent.TimeUnit;

/** Lets a tunnel and the requests that follow on one connection share a route, instead of each finding its own. */
public final class LastRoute {
    /** Short beside the lifetime of a DNS answer, which it adds to. */
    private static final long LIFETIME_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final Ticker ticker;
    private Known known = Known.NOTHING;
    private long expires;

    public LastRoute() {
        this(Ticker.systemTicker());
    }

    LastRoute(Ticker ticker) {
        this.ticker = ticker;
    }

    Known recall(Authority authority) {
        return leadsTo(authority) ? known : Known.NOTHING;
    }

    void remember(Known latest) {
        if (latest.routing() instanceof Route route && !leadsTo(route.authority())) {
            known = latest.destinationOnly();
            expires = ticker.read() + LIFETIME_NANOS;
        }
    }

    private boolean leadsTo(Authority authority) {
        return known.routing() instanceof Route route
                && route.authority().equals(authority)
                && ticker.read() - expires < 0;
    }
}
