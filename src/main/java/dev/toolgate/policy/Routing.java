package dev.toolgate.policy;

import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Verdict;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** Whether a caller may reach a destination, and at which addresses. */
public sealed interface Routing permits Route, Routing.Unreachable {
    /** The address that was judged, if it came to that. */
    @Nullable
    InetAddress address();

    /** Null if the caller itself was refused. */
    @Nullable
    EgressVerdict egress();

    record Unreachable(
            @Nullable InetAddress address, @Nullable EgressVerdict egress, Verdict.Deny denial) implements Routing {
        Unreachable(@Nullable InetAddress address, EgressVerdict egress) {
            this(address, egress, egress.denial());
        }
    }
}
