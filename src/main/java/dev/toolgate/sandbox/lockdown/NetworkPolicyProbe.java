package dev.toolgate.sandbox.lockdown;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;

/**
 * Finds out whether the cluster enforces NetworkPolicy, from a Pod whose policy allows one port of a host and not
 * another. Both ports listen, so only the policy can tell them apart.
 */
public final class NetworkPolicyProbe {
    private static final int CONNECT_MILLIS = 3000;
    private static final Duration PAUSE = Duration.ofMillis(500);

    public record Result(boolean passed, String message) {}

    private NetworkPolicyProbe() {}

    /** The plugin gets {@code patience} to apply its rules to a new Pod. */
    public static Result run(String host, int allowedPort, int deniedPort, Duration patience) {
        InetAddress address;
        try {
            address = reach(host, allowedPort, patience);
        } catch (IOException e) {
            return unproven(host, allowedPort, e);
        }
        Stopwatch open = Stopwatch.createStarted();
        boolean late = false;
        while (connects(address, deniedPort)) {
            if (open.elapsed().compareTo(patience) >= 0) {
                return new Result(
                        false,
                        "FAIL: NetworkPolicy is not enforced. This Pod connected directly to " + host + ":" + deniedPort
                                + ", which its NetworkPolicy denies, so a sandbox can go round the gateway too. Either"
                                + " the network plugin ignores NetworkPolicy, as Flannel does, or another NetworkPolicy"
                                + " in this namespace allows it. Use a plugin that enforces it, or the chart's mode=node.");
            }
            late = true;
            Uninterruptibles.sleepUninterruptibly(PAUSE);
        }
        try {
            // A gateway that has just stopped refuses both ports.
            connect(address, allowedPort);
        } catch (IOException e) {
            return unproven(host, allowedPort, e);
        }
        return new Result(
                true,
                "PASS: NetworkPolicy is enforced. This Pod reached the proxy, and its direct connection was stopped."
                        + (late ? " It was let through at first, so a new sandbox is briefly unconfined." : ""));
    }

    private static Result unproven(String host, int port, IOException cause) {
        return new Result(
                false,
                "FAIL: cannot reach the gateway at " + host + ":" + port + " (" + cause
                        + "), so nothing is proved. Check that its Pods are ready and that the cluster's DNS works.");
    }

    private static InetAddress reach(String host, int port, Duration patience) throws IOException {
        Stopwatch trying = Stopwatch.createStarted();
        while (true) {
            try {
                InetAddress address = InetAddress.getByName(host);
                connect(address, port);
                return address;
            } catch (IOException e) {
                if (trying.elapsed().compareTo(patience) >= 0) {
                    throw e;
                }
                Uninterruptibles.sleepUninterruptibly(PAUSE);
            }
        }
    }

    private static boolean connects(InetAddress address, int port) {
        try {
            connect(address, port);
            return true;
        } catch (IOException stopped) {
            return false;
        }
    }

    private static void connect(InetAddress address, int port) throws IOException {
        try (Socket socket = new Socket(java.net.Proxy.NO_PROXY)) {
            socket.connect(new InetSocketAddress(address, port), CONNECT_MILLIS);
        }
    }
}
