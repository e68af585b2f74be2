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

    /** Whether the origin did so. Any request may then be sent again. */
    boolean declined();

    /** Whether the connection was in use before this stream, so that the origin may be closing it just now. */
    boolean reused();

    /** Whether the connection ended with no byte of a reply. The origin may or may not have acted. */
    boolean unanswered();
}
