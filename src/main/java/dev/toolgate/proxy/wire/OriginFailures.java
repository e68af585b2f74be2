package dev.toolgate.proxy.wire;

import com.google.common.base.Throwables;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.policy.decision.Reason;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** What a caller is told when an origin fails it, in either version of HTTP. */
public final class OriginFailures {
    public static final String TRY_PASSTHROUGH = ". An origin that wants a client certificate, renegotiation or other"
            + " TLS that the gateway lacks cannot be inspected, and needs a rule with tls: {action: Passthrough}";

    private OriginFailures() {}

    static RejectedException malformed(Throwable cause) {
        return RejectedException.failed(
                Reason.ORIGIN_FAILED, 502, "the origin's reply is malformed: " + RejectedException.complaint(cause));
    }

    /**
     * In TLS 1.3, a server that misses a client certificate objects only after the handshake, and some just hang up.
     *
     * @param mute whether the connection has TLS, and the origin never said anything inside it
     */
    static RejectedException lost(String what, @Nullable Throwable cause, boolean mute) {
        boolean inTls =
                cause != null && Throwables.getCausalChain(cause).stream().anyMatch(SSLException.class::isInstance);
        return RejectedException.failed(
                inTls ? Reason.ORIGIN_TLS_FAILED : Reason.ORIGIN_FAILED,
                502,
                what
                        + (cause == null ? "" : ": " + RejectedException.rootMessage(cause))
                        + (inTls || mute ? TRY_PASSTHROUGH : ""));
    }
}
