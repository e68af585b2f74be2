package dev.toolgate.manifest.read;

import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.syntax.Field;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Reads the {@code approval} of a guard's entry. */
final class ApprovalReader {
    private static final int MAX_TEXT = 2048;
    private static final Duration SHORTEST = Duration.ofSeconds(1);
    private static final Duration USUAL = Duration.ofMinutes(5);
    private static final Duration LONGEST = Duration.ofHours(24);

    private ApprovalReader() {}

    static ToolGuard.@Nullable Approval read(Field field) {
        if (!field.only("when", "timeout").isPresent()) {
            return null;
        }
        Field when = field.get("when");
        when.nonEmptyText(MAX_TEXT);
        Duration timeout = field.get("timeout").parsed(GoDuration::parse).orElse(USUAL);
        if (timeout.compareTo(SHORTEST) < 0 || timeout.compareTo(LONGEST) > 0) {
            field.get("timeout").fail("must be from 1s to 24h");
        }
        return new ToolGuard.Approval(when.compiled(ArgumentRule::compile).orElse(null), timeout);
    }
}
