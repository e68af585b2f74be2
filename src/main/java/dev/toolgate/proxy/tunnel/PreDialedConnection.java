package dev.toolgate.proxy.tunnel;

import dev.toolgate.policy.Route;
import dev.toolgate.proxy.origin.Link;

/** A connection that was dialled for a tunnel ahead of need, and has been sent nothing yet. */
record PreDialedConnection(Route route, Link link) {
    /** Whether dialling that route now could have given this very connection. */
    boolean serves(Route wanted) {
        return link.channel().isActive()
                && (!wanted.viaProxy()
                        ? !route.viaProxy() && wanted.addresses().contains(link.address())
                        : route.viaProxy() && wanted.authority().equals(route.authority()));
    }

    void close() {
        link.channel().close();
    }
}
