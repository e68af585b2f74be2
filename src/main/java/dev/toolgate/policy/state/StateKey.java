package dev.toolgate.policy.state;

import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Text;
import java.time.Duration;

/** Names one thing that guards remember. A {@code caller} is a Pod's namespace, name and uid. */
public sealed interface StateKey {
    /** One caller's count of the calls to one tool, under one guard's limit. */
    record RateLimit(String caller, ObjectId guard, ToolGuard.RateLimit limit, String tool) implements StateKey {
        private static final int MAX_NAME = 256;

        public RateLimit {
            tool = Text.cut(tool, MAX_NAME);
        }
    }

    /** One mark of one caller. It is only written: the engine sees marks as labels. */
    record Mark(String caller, String name) implements StateKey {}

    /** Whether a server's latest list, as one caller or {@link #ANY_CALLER} got it, showed a pinned tool changed. */
    record Pin(String caller, ObjectId guard, Authority server, String digest) implements StateKey {
        public static final String ANY_CALLER = "*";
    }

    /** The approval that one entry of a guard asks for. One person's answer serves all the entries that cover a call. */
    record Approval(ObjectId guard, String entry, Duration timeout, ToolGuard.DenyAs denyAs) implements StateKey {}
}
