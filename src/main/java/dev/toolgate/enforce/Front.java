package dev.toolgate.enforce;

import dev.toolgate.net.Body;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.decision.Verdict;
import java.util.concurrent.CompletableFuture;

/** Where a message came in, and what acts on its verdict. The enforcer calls it on its caller's thread. */
public interface Front {
    /** Completes once the body is whole, or is known to be over the size limit. Only requests are asked. */
    default CompletableFuture<Body> body() {
        return CompletableFuture.completedFuture(Body.EMPTY);
    }

    /** Charges the caller for memory until the body is sent. */
    default void hold(long bytes) throws RejectedException {}

    /**
     * Whether it does what callouts ask: it appends headers, sends {@link Permit#body}, and holds a reply for its {@link
     * Permit#openReplyReview review}. If not, a message that needs any of that is denied.
     */
    default boolean amends() {
        return false;
    }

    /**
     * Passes a JSON-RPC notification to a caller whose call, with that id, waits for a person. Both are JSON text. A front
     * that cannot do so just waits.
     */
    default void progress(String callId, String notification) {}

    /** Whether the caller has stopped sending, and so may have gone. No approval is spent on such a call. */
    default boolean mayHaveGone() {
        return false;
    }

    /** The message may be sent. After {@link Permit#renew}, one of these methods is called again. */
    void allow(Permit permit);

    /** The front records the denial, with the status that it answers, and then answers. */
    void deny(Verdict.Deny denial);

    /** The requests inside the tunnel are to be judged. Only tunnels get this. */
    default void inspect(Known known) {
        throw new IllegalStateException("only a tunnel can be inspected");
    }
}
