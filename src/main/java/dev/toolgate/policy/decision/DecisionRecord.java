package dev.toolgate.policy.decision;

import dev.toolgate.net.Authority;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One decision, with who asked for what and how it ended. Whatever was not yet known is null.
 *
 * @param time when the request or tunnel began
 * @param pod the caller's name, in {@code namespace}
 * @param labels those of a Pod that no manifest describes
 * @param address the address judged or dialled
 * @param path without its query
 * @param reach whether the destination could be reached, if it came to that
 * @param status what the caller got, or 0 if it got no HTTP reply
 * @param duration until the head of the reply, or until the tunnel was opened or refused
 * @param policyVersion a digest of the policy that made it; null in the log of an earlier Toolgate
 */
public record DecisionRecord(
        String id,
        Instant time,
        Kind kind,
        InetAddress source,
        @Nullable String namespace,
        @Nullable String pod,
        @Nullable Authority destination,
        @Nullable InetAddress address,
        @Nullable String scheme,
        @Nullable String method,
        @Nullable String path,
        @Nullable EgressVerdict reach,
        Decision decision,
        int status,
        Duration duration,
        @Nullable Map<String, String> labels,
        @Nullable String policyVersion) {
    public DecisionRecord(
            String id,
            Instant time,
            Kind kind,
            InetAddress source,
            @Nullable String namespace,
            @Nullable String pod,
            @Nullable Authority destination,
            @Nullable InetAddress address,
            @Nullable String scheme,
            @Nullable String method,
            @Nullable String path,
            @Nullable EgressVerdict reach,
            Decision decision,
            int status,
            Duration duration) {
        this(
                id,
                time,
                kind,
                source,
                namespace,
                pod,
                destination,
                address,
                scheme,
                method,
                path,
                reach,
                decision,
                status,
                duration,
                null,
                null);
    }

    public enum Kind {
        REQUEST,
        TUNNEL,
        DNS;

        private final String code = name().toLowerCase(Locale.ROOT);

        /** The spelling in logs and metrics. */
        public String code() {
            return code;
        }
    }
}
