package dev.toolgate.proxy;

import dev.toolgate.proxy.origin.Link;
import dev.toolgate.proxy.origin.Route;

/** A connection that was dialled for a tunnel ahead of need, and has been sent nothing yet. */
record PreDialedConnection(Route route, Link link) {
    /** Whether dialling that route now could have given this very connection. */
    boolean serves(Route wanted) {
        return link.channel().isActive()
                && (wanted.proxy() == null
                        ? route.proxy() == null && wanted.addresses().contains(link.address())
                        : route.proxy() != null && wanted.authority().equals(route.authority()));
    }

    void close() {
        link.channel().close();
    }
}
