package dev.toolgate.audit.webhook;

import dev.toolgate.net.OutboundHttp;
import java.util.Set;

/** One try at delivering an event, and how it ended. */
record Attempt(EventStore.Stored stored, OutboundHttp.Outcome outcome) {
    private static final Set<Integer> TRY_LATER = Set.of(408, 425, 429);
    private static final Set<Integer> NEVER_WILL = Set.of(501, 505);

    boolean delivered() {
        return outcome instanceof OutboundHttp.Reply reply && reply.status() / 100 == 2;
    }

    /** A 500 often means that the receiver choked on this event, whose text a sandbox may have chosen. */
    boolean mayBeTheEventsFault() {
        return outcome instanceof OutboundHttp.Reply reply && reply.status() == 500;
    }

    boolean worthRetrying() {
        if (outcome instanceof OutboundHttp.Reply reply) {
            int status = reply.status();
            return TRY_LATER.contains(status) || (status >= 500 && !NEVER_WILL.contains(status));
        }
        return !((OutboundHttp.Failure) outcome).lasting();
    }
}
