package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.approval.Approvals;
import dev.toolgate.approval.SqliteApprovalStore;
import dev.toolgate.enforce.CalloutSource;
import dev.toolgate.enforce.CredentialSource;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.NameResolver;
import dev.toolgate.enforce.WaitLimits;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.sandbox.run.Identity;
import dev.toolgate.sandbox.run.SandboxPolicy;
import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Stage;
import dev.toolgate.state.StateStore;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.nio.channels.Pipe;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Semaphore;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** The test is both the client and the server, over real pipes. */
@Timeout(60)
class StdioFrontTest {
    private static final String PING = "{\"jsonrpc\":\"2.0\",\"id\":9,\"method\":\"ping\"}";
    private static final String CANCEL =
            "{\"jsonrpc\":\"2.0\",\"method\":\"notifications/cancelled\",\"params\":{\"requestId\":1}}";
    private static final String GUARD = Stage.guard("""
    tools:
      - {names: [write], require: [{expression: "false", message: read only}]}
      - {names: [counted], rateLimit: {calls: 9, per: 1m}}
    """).replace(Stage.MCP, "files.stdio.internal");

    private final List<DecisionRecord> log = new CopyOnWriteArrayList<>();
    private final Semaphore storeMayAnswer = new Semaphore(0);
    private Approvals approvals = Approvals.NONE;
    private SandboxPolicy policy;
    private StdioFront front;
    private Peer client;
    private Peer server;

    private record Peer(BufferedReader in, PrintStream out, StdioFront.Pipes far) {
        static Peer open() throws IOException {
            Pipe to = Pipe.open();
            Pipe from = Pipe.open();
            return new Peer(
                    new BufferedReader(Channels.newReader(to.source(), UTF_8)),
                    new PrintStream(Channels.newOutputStream(from.sink()), true, UTF_8),
                    new StdioFront.Pipes(Channels.newInputStream(from.source()), Channels.newOutputStream(to.sink())));
        }

        void send(String... lines) {
            Stream.of(lines).forEach(line -> out.print(line + "\n"));
        }

        String next() throws IOException {
            return in.readLine();
        }
    }

    private void start(String manifests) throws IOException {
        EngineOptions options = new EngineOptions(
                false, true, false, "2025-11-25", new BodyLimits(1000, 100), Set.of(), null, Set.of());
        policy = new SandboxPolicy(
                Identity.choose("agents", Identity.USUAL_NAME, Map.of(), objects(manifests)),
                objects(manifests),
                options,
                new BlockedAddresses(List.of(), any -> false));
        StateStore slow = new StateStore() {
            @Override
            public StateView read(Set<? extends StateKey> keys) {
                storeMayAnswer.acquireUninterruptibly();
                return StateView.EMPTY;
            }

            @Override
            public boolean commit(Set<? extends Effect> effects) {
                return true;
            }
        };
        client = Peer.open();
        server = Peer.open();
        Duration patience = Duration.ofMinutes(5);
        front = new StdioFront(
                new StdioName("files"),
                Identity.ADDRESS,
                policy::snapshot,
                new Enforcer(
                        NameResolver.NONE,
                        CredentialSource.ASSUMED,
                        CalloutSource.NONE,
                        slow,
                        approvals,
                        new WaitLimits(9, patience, patience)),
                new Log(),
                new StdioFront.Bounds(1000, 9, 9000),
                client.far());
        front.connect(server.far());
    }

    private static List<Manifest> objects(String manifests) {
        ManifestFile file = ManifestFile.ofYaml("policy.yaml", manifests.getBytes(UTF_8));
        assertThat(file.isValid()).isTrue();
        return file.objects();
    }

    @AfterEach
    void stop() throws InterruptedException {
        client.out().close();
        server.out().close();
        front.finish();
        storeMayAnswer.release(9);
    }

    @Test
    void whatCannotBeJudgedIsAnsweredAndNeverSentEvenWhereNoRuleMatches() throws Exception {
        start(Stage.ALLOW_LIST);

        client.send(
                "junk",
                "[" + PING + "]",
                PING + PING,
                Stage.call("a").replace("\"name\"", "\"name\":\"b\",\"name\""),
                "{\"method\":\"ping\",\"pad\":\"" + "x".repeat(200_000) + "\",\"id\":\"last\"}",
                "",
                "{\"a\":\r" + PING + "\r}\r");

        assertThat(server.next()).isEqualTo("{\"a\": " + PING + " }");
        for (String id : List.of("null", "null", "9", "1", "\"last\"")) {
            assertThat(client.next()).contains("\"id\":" + id + ",\"error\"");
        }
    }

    @Test
    void aCallThatWaitsForAPersonGetsProgressAndHoldsUpNoOther(@TempDir Path state) throws Exception {
        try (SqliteApprovalStore store = new SqliteApprovalStore(state);
                Approvals own = new Approvals(store)) {
            approvals = own;
            start(GUARD.replace("rateLimit: {calls: 9, per: 1m}", "approval: {}"));
            String call = Stage.call("counted").replace("\"name\"", "\"_meta\":{\"progressToken\":7},\"name\"");
            client.send(call, PING);
            assertThat(server.next()).isEqualTo(PING);
            assertThat(client.next()).contains("notifications/progress", "\"progressToken\":7,");
            Approver person = new Approver(List.of("--state=" + state));
            person.does("approve", person.next());
            assertThat(server.next()).isEqualTo(call);
        }
    }

    @Test
    void withNoStateNobodyCanApprove() throws Exception {
        start(GUARD.replace("rateLimit: {calls: 9, per: 1m}", "approval: {}"));
        client.send(Stage.call("counted"), PING);
        assertThat(client.next()).contains("\"isError\":true", "no --state");
        assertThat(server.next()).isEqualTo(PING);
    }

    @Test
    void aDenialCanBeReadAndRepliesOutliveTheInput() throws Exception {
        start(GUARD);

        client.send(Stage.call("write"), Stage.call("read"));
        client.out().close();

        assertThat(client.next()).contains("\"isError\":true", "read only");
        assertThat(server.in().lines()).containsExactly(Stage.call("read"));
        server.send("[INFO] a line of its log", "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}");
        assertThat(client.next()).isEqualTo("{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{}}");
        server.out().close();
        front.finish();
        assertThat(log).extracting(record -> record.decision().mcp().tool()).containsExactly("write", "read");
    }

    @Test
    void aListIsFilteredByThePolicyOfItsArrivalWhateverIdItHas() throws Exception {
        start(Stage.ALLOW_LIST);
        client.send("{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}");
        server.next();

        policy.reload(objects(GUARD));

        for (String id : List.of("\"1\"", "1")) {
            server.send("{\"jsonrpc\":\"2.0\",\"id\":" + id
                    + ",\"result\":{\"tools\":[{\"name\":\"read\"},{\"name\":\"write\"}]}}");
            assertThat(client.next()).contains("read").doesNotContain("write");
        }
    }

    @Test
    void aWaitingCallLetsOthersPassAndIsStillSentBeforeTheInputEnds() throws Exception {
        start(GUARD);

        client.send(Stage.call("counted"), PING);
        client.out().close();

        assertThat(server.next()).isEqualTo(PING);
        storeMayAnswer.release(9);
        assertThat(server.in().lines()).containsExactly(Stage.call("counted"));
    }

    @Test
    void aCancellationWithdrawsItsWaitingCall() throws Exception {
        start(GUARD);

        client.send(Stage.call("counted"), CANCEL, PING);
        assertThat(server.next()).isEqualTo(PING);
        storeMayAnswer.release(9);
        client.out().close();

        assertThat(server.in().lines()).isEmpty();
        assertThat(log.get(0).decision().reason()).isEqualTo(Reason.CALLER_HUNG_UP);
    }

    @Test
    void onlyATrafficRuleThatNamesStdioServersHasASay() throws Exception {
        String traffic = """
    {apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: t, namespace: agents},
     spec: {selector: {}, egress: {rules: [{action: reject, to: [{fqdn: "%s"}]}, {action: reject}]}}}
    """;
        start(traffic.formatted("*.internal"));
        client.send(PING);
        assertThat(server.next()).isEqualTo(PING);

        policy.reload(objects(traffic.formatted("*.stdio.internal")));

        client.send(PING);
        assertThat(client.next()).contains("\"id\":9", "a TrafficPolicy rejects files.stdio.internal");
    }

    @Test
    void anInheritedRuleCanShutAServerButNotOpenOne() throws Exception {
        String traffic = """
    {apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: base, namespace: agentio-system},
     spec: {priority: 1, selector: {}, egress: {rules: [%s]}}}
    ---
    {apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: own, namespace: agents},
     spec: {priority: 2, selector: {}, egress: {rules: [%s]}}}
    """;
        String allow = "{action: allow, to: [{fqdn: files.stdio.internal}]}";
        String reject = allow.replace("allow", "reject");
        start(traffic.formatted("{action: reject}", allow));
        client.send(PING);
        assertThat(server.next()).isEqualTo(PING);

        for (String shut : List.of(traffic.formatted(reject, allow), traffic.formatted(allow, reject))) {
            policy.reload(objects(shut));
            client.send(PING);
            assertThat(client.next()).contains("a TrafficPolicy rejects files.stdio.internal");
        }
    }

    @Test
    void aNotificationDoesNotShareTheExceptionOfTheNewestCall() throws Exception {
        String token = "ghp_" + "x".repeat(36);
        start(Stage.guard("secrets: {inReplies: Redact, exceptTools: [vault]}")
                .replace(Stage.MCP, "files.stdio.internal"));
        client.send(Stage.call("vault"));
        server.next();

        server.send(
                "{\"jsonrpc\":\"2.0\",\"method\":\"log\",\"params\":\"" + token + "\"}",
                "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"" + token + "\"}");

        assertThat(client.next()).contains("[REDACTED]");
        assertThat(client.next()).contains(token);
    }

    @Test
    void resultsThatCrossUnderOneIdGetNoException() throws Exception {
        String result = "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":\"ghp_" + "x".repeat(36) + "\"}";
        start(Stage.guard("secrets: {inReplies: Redact, exceptTools: [vault]}")
                .replace(Stage.MCP, "files.stdio.internal"));
        for (List<String> tools : List.of(List.of("whoami", "vault"), List.of("vault", "whoami"))) {
            client.send(Stage.call(tools.get(0)), Stage.call(tools.get(1)));
            server.next();
            server.next();

            server.send(result, result);

            assertThat(List.of(client.next(), client.next())).allMatch(line -> line.contains("[REDACTED]"));
        }
    }

    private final class Log implements DecisionSink, DecisionSink.InFlight {
        @Override
        public void record(DecisionRecord record, List<AuditTrigger> audits) {
            log.add(record);
        }

        @Override
        public InFlight open(DecisionRecord unanswered, List<AuditTrigger> audits) {
            return this;
        }

        @Override
        public void update(DecisionRecord unanswered, List<AuditTrigger> audits) {}

        @Override
        public void finish(DecisionRecord record, List<AuditTrigger> audits) {
            log.add(record);
        }
    }
}
