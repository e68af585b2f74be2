package dev.toolgate.policy.callout;

import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What came of one call to a provider. */
public sealed interface CalloutAnswer {
    Continue UNCHANGED = new Continue(List.of(), null, 0);

    /** The message goes on. It keeps its own body if {@code body} is null, and its own status if {@code status} is 0. */
    record Continue(List<HeaderChange> changes, @Nullable Body body, int status) implements CalloutAnswer {}

    /** The caller gets this in place of the origin's reply. The reason is for the log, and may be empty. */
    record Respond(Denial.Reply reply, String reason) implements CalloutAnswer {}

    /** {@code why} quotes neither the message nor the provider. */
    record Failed(String why) implements CalloutAnswer {}
}
