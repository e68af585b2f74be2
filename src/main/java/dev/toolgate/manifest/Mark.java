package dev.toolgate.manifest;

import java.time.Instant;
import java.time.temporal.ChronoUnit;

/**
 * What a call left on its Pod. Selectors see it as a label that exists only inside the gateway.
 *
 * @param call the tool and its server
 */
public record Mark(String name, String call, Instant time) {
    public static final String PREFIX = "mark.toolgate.dev/";

    public static boolean isLabel(String key) {
        return key.startsWith(PREFIX);
    }

    @Override
    public String toString() {
        return name + " by " + call + " at " + time.truncatedTo(ChronoUnit.SECONDS);
    }
}
