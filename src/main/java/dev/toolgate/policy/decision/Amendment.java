package dev.toolgate.policy.decision;

import static java.util.Objects.requireNonNull;

import dev.toolgate.net.Body;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What callouts ask of a front, besides a verdict's changes to headers.
 *
 * @param body to be sent in place of the message's own; null to keep that
 * @param status to be sent in place of a reply's own; 0 to keep that
 * @param onReply the callouts that must see the reply before the caller does
 */
public record Amendment(@Nullable Body body, int status, List<PendingCallout> onReply) {
    /** The most bytes of the reply's body that any callout is shown; 0 if none is shown it. */
    public int maxReplyBody() {
        return onReply.stream()
                .mapToInt(callout -> requireNonNull(callout.action().response()).maxBody())
                .max()
                .orElse(0);
    }
}
