package dev.toolgate.sandbox.run;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;

class DenialsTest {
    private final Denials denials = new Denials();

    private void call(Result result, String tool) {
        Decision decision = new Decision(
                result,
                Reason.TOOL_DENIED,
                null,
                new RuleRef("team/p", "tools"),
                new McpCall("tools/call", tool),
                null);
        accept(decision);
    }

    private void accept(Decision decision) {
        denials.accept(new DecisionRecord(
                "1",
                Instant.EPOCH,
                DecisionRecord.Kind.REQUEST,
                Identity.ADDRESS,
                null,
                null,
                Authority.parse("a.test:443"),
                null,
                "https",
                "POST",
                "/",
                null,
                decision,
                403,
                Duration.ZERO));
    }

    private List<String> summary() {
        StringWriter text = new StringWriter();
        denials.print(new PrintWriter(text));
        return text.toString().lines().toList();
    }

    @Test
    void denialsAreCountedAndWhatPassedIsNotMentioned() {
        call(Result.PASSTHROUGH, "read");
        assertThat(summary()).isEmpty();

        call(Result.BLOCKED, "delete");
        call(Result.BLOCKED, "delete");
        assertThat(summary())
                .containsExactly(
                        "toolgate: 2 denied",
                        "    2  tool_denied: tools/call delete at a.test:443 (by team/p rule tools)");
    }

    @Test
    void aToolsNameCannotDriveTheTerminal() {
        call(Result.BLOCKED, "\033[2J\r\n\233" + (char) 0x202e + "x".repeat(100_000));

        assertThat(summary()).hasSize(2).allMatch(line -> line.matches("[ -~]{1,300}"));
        assertThat(summary().get(1)).contains("\\u001b[2J");
    }

    @Test
    void endlessNamesAreCountedButNotKept() {
        for (int i = 0; i < 1000; i++) {
            call(Result.BLOCKED, "tool" + i);
        }

        assertThat(summary())
                .hasSize(22)
                .startsWith("toolgate: 1000 denied")
                .last()
                .asString()
                .contains("980  others");
    }

    @Test
    void whatObserveModeLetThroughIsListedApart() {
        Decision.WouldDeny observed = new Decision.WouldDeny(Reason.TOOL_DENIED, new RuleRef("team/p", "tools"));
        accept(new Decision(
                Result.PASSTHROUGH, Reason.RULES_PASSED, null, null, new McpCall("tools/call", "delete"), observed));

        assertThat(summary())
                .containsExactly(
                        "toolgate: 1 would be denied (observe mode)",
                        "    1  tool_denied: tools/call delete at a.test:443 (by team/p rule tools)");
    }
}
