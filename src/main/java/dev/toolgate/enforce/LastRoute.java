package dev.toolgate.enforce;

import com.github.benmanes.caffeine.cache.Ticker;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Route;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;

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

    /** What one decision starts from, and where it leaves what it has found. */
    record Loan(Known known, Consumer<Known> giveBack) {}

    /** Only a route that was looked up afresh is kept, and its time runs from now, however long the decision takes. */
    Loan borrow(Authority authority) {
        if (leadsTo(authority)) {
            return new Loan(known, reused -> {});
        }
        long start = ticker.read();
        return new Loan(Known.NOTHING, found -> {
            if (found.routing() instanceof Route) {
                known = found.destinationOnly();
                expires = start + LIFETIME_NANOS;
            }
        });
    }

    private boolean leadsTo(Authority authority) {
        return known.routing() instanceof Route route
                && route.authority().equals(authority)
                && ticker.read() - expires < 0;
    }
}
