package dev.toolgate.proxy;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Where this process listens, which no caller may reach through the gateway. */
public final class OwnListeners {
    private final List<InetSocketAddress> listeners = new CopyOnWriteArrayList<>();

    public InetSocketAddress add(InetSocketAddress listener) {
        listeners.add(listener);
        return listener;
    }

    /** Whether a connection to there would come back to this process. */
    public boolean include(InetSocketAddress destination) {
        InetAddress address = destination.getAddress();
        for (InetSocketAddress listener : listeners) {
            if (listener.getPort() == destination.getPort()
                    && (address.isAnyLocalAddress()
                            || address.equals(listener.getAddress())
                            || (listener.getAddress().isAnyLocalAddress() && isLocal(address)))) {
                return true;
            }
        }
        return false;
    }

    private static boolean isLocal(InetAddress address) {
        try {
            return address.isLoopbackAddress() || NetworkInterface.getByInetAddress(address) != null;
        } catch (SocketException e) {
            return true; // fail closed
        }
    }
}
