package dev.toolgate.admin.console;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.stage.Stage;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ActivityTest {
    private static final long HOUR = Duration.ofHours(1).toMillis();

    private static final Snapshot ONE_POD = Snapshot.of(
            List.of(new Pod("agents", "pod", Map.of("app", "web"), Set.of(), new Location("pods.yaml", 1))),
            EngineOptions.DEFAULTS,
            new BlockedAddresses(List.of(), address -> false));

    private final Activity activity = new Activity();

    @Test
    void inventedNamesFromManyThreadsFillOneRowAndAreAllCounted() {
        add("honest", "read_file", Result.PASSTHROUGH, 0);
        IntStream.range(0, 20_000).parallel().forEach(i -> add("noisy", "tool" + i, Result.BLOCKED, 0));
        add("honest", "search_docs", Result.PASSTHROUGH, 0);

        List<ToolGrid.RowView> rows = activity.grid().read().rows();
        assertThat(rows.get(0).cells()).hasSize(2);
        assertThat(rows.get(1).cells()).hasSize(ToolGrid.MAX_TOOLS);
        assertThat(rows.get(1).others()).isEqualTo(Map.of(Category.DENIED, 20_000L - ToolGrid.MAX_TOOLS));
        assertThat(activity.recent().entries()).hasSize(Recent.PER_OUTCOME + 2);
        assertThat(activity.timeline().read(0))
                .containsExactly(new Timeline.Step(0, 20_002, Map.of(Category.ALLOWED, 2L, Category.DENIED, 20_000L)));
    }

    @Test
    void workloadsThatMakeWayAreCounted() {
        IntStream.range(0, ToolGrid.MAX_WORKLOADS + 7).forEach(i -> add("pod" + i, "t", Result.PASSTHROUGH, 0));

        assertThat(activity.grid().read().rows()).hasSize(ToolGrid.MAX_WORKLOADS);
        assertThat(activity.grid().read().forgotten()).isEqualTo(7);
    }

    @Test
    void aDenialOutlastsAnyNumberOfAllowedCalls() {
        add("pod", "delete_record", Result.BLOCKED, 0);
        IntStream.range(0, 3000).forEach(i -> add("pod", "tool" + i, Result.PASSTHROUGH, 0));

        assertThat(Search.of(Map.of("outcome", List.of("denied")))
                        .in(activity.recent())
                        .lines())
                .extracting(Line::tool)
                .containsExactly("delete_record");
        Search.Found all = Search.of(Map.of()).in(activity.recent());
        assertThat(all.lines()).hasSize(Search.MAX_LINES).first().returns("tool2999", Line::tool);
        assertThat(all.total()).isEqualTo(3001);
    }

    @Test
    void anAllowListKeepsARareToolAndSaysWhenItIsFull() {
        add("pod", "rare", Result.PASSTHROUGH, 0);
        IntStream.range(0, 3000).forEach(i -> add("pod", "common", Result.PASSTHROUGH, 0));
        assertThat(allowList().yaml())
                .contains("\"rare\" # 1 call", "\"common\" # 3000 calls")
                .doesNotContain("Warning");

        IntStream.range(0, CallSamples.MAX_PASSED).forEach(i -> add("pod", "tool" + i, Result.PASSTHROUGH, 0));
        assertThat(allowList().yaml()).contains("Warning", "it left out 2,");
    }

    private CallSamples.AllowList allowList() {
        return activity.grid().samples("agents/web").learn("agents/web", ONE_POD);
    }

    @Test
    void nothingLongIsKept() {
        add("pod", "x".repeat(100_000), Result.MUTATED, 0);

        DecisionRecord kept =
                activity.recent().entries().findAny().orElseThrow().record();

        assertThat(kept.toString()).hasSizeLessThan(2000);
        assertThat(activity.grid().read().toString()).hasSizeLessThan(500);
    }

    @Test
    void halfASurrogatePairDoesNotBreakTheReply() {
        add("pod", "a\ud800", Result.BLOCKED, 0);

        assertThat(ConsoleResponses.json(activity.grid().read()).content().toString(US_ASCII))
                .containsIgnoringCase("a\\ud800");
    }

    @Test
    void theTimelineHoldsOneHour() {
        add("pod", "t", Result.BLOCKED, 0);
        add("pod", "t", Result.ERROR, 5000);
        add("pod", "t", Result.PASSTHROUGH, HOUR);

        assertThat(activity.timeline().read(HOUR))
                .containsExactly(
                        new Timeline.Step(5000, 1, Map.of(Category.FAILED, 1L)),
                        new Timeline.Step(HOUR, 1, Map.of(Category.ALLOWED, 1L)));
        assertThat(activity.timeline().read(2 * HOUR)).isEmpty();
    }

    private void add(String pod, String tool, Result result, long now) {
        Decision decision =
                new Decision(result, Reason.RULES_PASSED, null, null, new McpCall("tools/call", tool), null);
        activity.add(
                new DecisionRecord(
                        "id",
                        Instant.EPOCH,
                        DecisionRecord.Kind.REQUEST,
                        Stage.LOOPBACK,
                        "agents",
                        pod,
                        Authority.parse("mcp.example.com:443"),
                        null,
                        "https",
                        "POST",
                        "/mcp",
                        EgressVerdict.UNRESTRICTED,
                        decision,
                        200,
                        Duration.ZERO),
                ONE_POD,
                now);
    }
}
