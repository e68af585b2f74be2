package dev.toolgate.sandbox.lockdown;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A sandbox's Pod, and the host's end of its network link. The interface identifies its packets, as even root in the
 * sandbox cannot forge it.
 */
public record Attachment(ObjectId pod, String device) {
    private static final Pattern SHAPE = Pattern.compile("([^/=]+)/([^/=]+)=(.*)");
    private static final Pattern DEVICE = Pattern.compile("[A-Za-z0-9_.-]{1,15}");

    /** Reads {@code NAMESPACE/POD=INTERFACE}. */
    public static Attachment parse(String text) {
        Matcher parts = SHAPE.matcher(text);
        if (!parts.matches()) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not NAMESPACE/POD=INTERFACE, such as agents/research=veth0");
        }
        String device = parts.group(3);
        if (!DEVICE.matcher(device).matches() || device.equals("lo")) {
            throw new IllegalArgumentException("'" + device
                    + "' is not a sandbox's interface: up to 15 letters, digits, '_', '.' and '-', and not lo");
        }
        return new Attachment(new ObjectId(Kind.POD, parts.group(1), parts.group(2)), device);
    }
}
