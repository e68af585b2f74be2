package dev.toolgate.policy.state;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import java.net.InetAddress;
import java.util.List;
import java.util.stream.Stream;

/** A change of state that a verdict asks for. */
public sealed interface Effect {
    StateKey key();

    /** Counts one call against a limit. */
    record Spend(StateKey.RateLimit key) implements Effect {}

    /** Marks a Pod, unless it has that mark already. {@code call} names the tool and its server. */
    record MarkPod(StateKey.Mark key, String call) implements Effect {}

    /** Notes what a list, fetched by the caller {@code seenBy}, showed of a pinned tool. */
    record MarkPin(StateKey.Pin key, boolean changed, String seenBy) implements Effect {
        /** A change also holds at the server's addresses. A match does not, as other servers may share them. */
        public Stream<MarkPin> alsoAt(List<InetAddress> addresses) {
            Stream<MarkPin> others = addresses.stream()
                    .map(address -> new Authority(Host.of(address), key.server().port()))
                    .map(server -> new MarkPin(
                            new StateKey.Pin(key.caller(), key.guard(), server, key.digest()), true, seenBy));
            return changed ? Stream.concat(Stream.of(this), others) : Stream.of(this);
        }
    }

    /** Uses up the call's approval. Approvals have a store of their own. */
    record SpendApproval(StateKey.Approval key) implements Effect {}
}
