package dev.toolgate.proxy.dns;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.BiMap;
import com.google.common.collect.HashBiMap;
import com.google.common.net.InetAddresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.net.InetSocketAddress;

/**
 * Addresses that stand for names inside one sandbox. A connection to one is judged and dialled by its name, as a CONNECT
 * is. A real address would not do: a name may have none but at a company proxy, or one that means the sandbox itself.
 */
public final class StandIns {
    /** 198.18.0.0/15, which RFC 2544 keeps off the Internet. */
    private static final int FIRST = 0xc6120000;

    static final int SIZE = 1 << 17;

    private final BiMap<Host, InetAddress> addresses = HashBiMap.create();
    private int last;

    /** Once all are taken, the name that has had its address longest loses it. */
    synchronized InetAddress of(Host name) {
        if (!addresses.containsKey(name)) {
            last = (last + 1) % SIZE;
            addresses.forcePut(name, InetAddresses.fromInteger(FIRST + last));
        }
        return requireNonNull(addresses.get(name));
    }

    /** The destination by name, or as it is if its address stands for none. */
    public synchronized Authority named(InetSocketAddress destination) {
        Host name = addresses.inverse().get(destination.getAddress());
        return name == null ? Authority.of(destination) : new Authority(name, destination.getPort());
    }
}
