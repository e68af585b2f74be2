package dev.toolgate.proxy.wire;

import java.net.InetAddress;

/** A connection to an origin that can carry further streams. */
public interface OriginConnection {
    InetAddress address();

    boolean hasRoom();

    OriginStream open();

    /** Leaves a connection that was taken and not opened for the next request. */
    void release();

    /** Where connections wait for their next stream. */
    interface IdleConnections {
        void put(OriginConnection connection);

        void remove(OriginConnection connection);
    }
}
