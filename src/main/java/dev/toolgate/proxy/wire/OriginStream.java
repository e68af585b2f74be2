package dev.toolgate.proxy.wire;

import java.net.InetAddress;

/** A stream that the gateway opened. */
public interface OriginStream extends HttpStream {
    void listen(Listener listener);

    InetAddress address();

    /** Passes on a caller's half-close, and says whether the protocol could. */
    boolean halfClose();

    /** Whether the protocol lets the origin turn a request down with a promise that it did not act on it. */
    boolean mayDecline();

    /** Whether the origin did so. Only then may the request be sent again. */
    boolean declined();
}
