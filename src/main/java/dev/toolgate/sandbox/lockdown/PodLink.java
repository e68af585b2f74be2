package dev.toolgate.sandbox.lockdown;

import dev.toolgate.manifest.ObjectId;
import java.net.InetAddress;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * How one Pod is plugged into its node. The host's end of the link identifies its packets, as even root in the Pod
 * cannot forge that.
 *
 * @param index the device's interface index
 * @param bridge null if the device is routed
 */
public record PodLink(
        ObjectId pod,
        String uid,
        Set<InetAddress> addresses,
        String device,
        int index,
        @Nullable Bridge bridge) {
    /** The socket priority of a connection that the gateway opens for a Pod whose link is gone. */
    public static final int NO_POD = 0x4000_0000;

    public record Bridge(String name, String podMac) {}

    /**
     * The socket priority by which the rules know a connection that the gateway opens for this Pod. A mark would
     * collide with those of network plugins.
     *
     * @param asPod whether it is to leave with the Pod's address
     */
    public int tag(boolean asPod) {
        return NO_POD + 2 * index + (asPod ? 1 : 0);
    }
}
