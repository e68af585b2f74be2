package dev.toolgate.proxy.wire;

import java.net.InetAddress;

/** A connection to an origin that can carry further streams. */
public interface OriginConnection {
    InetAddress address();

    boolean hasRoom();

    OriginStream open();

    /** Where connections wait for their next stream. */
    interface IdleConnections {
        void put(OriginConnection connection);

        void remove(OriginConnection connection);
    }
}
