package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.guard;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static dev.toolgate.stage.Stage.profile;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.Writer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** What is sent is what was judged, by the policy in force when it leaves, through a whole gateway. */
class CommitPointTest {
    private static final String READ_ONLY =
            guard("denyAs: Http\ntools: [{require: [{expression: 'request.headers[\"x-readonly\"] == \"true\"'}]}]");
    private static final String LIST =
            "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"tools\":[{\"name\":\"read_file\"},{\"name\":\"delete_record\"}]}}";

    @RegisterExtension
    final Stage stage = new Stage();

    private final CountDownLatch proceed = new CountDownLatch(1);
    private Origin origin;

    @BeforeEach
    void startOrigin() throws IOException {
        origin = stage.tlsOrigin();
    }

    static Stream<String> conditionsOnAHeader() {
        return Stream.of(READ_ONLY, profile("""
                - {name: readers, match: [{domains: ['*'], headers: [{name: x-readonly, value: 'true'}]}], actions: {bypass: true}}
                - {name: others, match: [{domains: ['*']}], actions: {block: {}}}
                """));
    }

    @ParameterizedTest
    @MethodSource("conditionsOnAHeader")
    void aHeaderThatStopsAtTheGatewaySatisfiesNoConditionHereOrInExplain(String policy) throws Exception {
        Wire wire = stage.start(policy).inspected(origin.port());

        assertThat(wire.ask(post("/mcp", call("read_file"), "X-Readonly: true", "Connection: close, X-READONLY"))
                        .status())
                .isEqualTo(403);
        assertThat(origin.received()).isEmpty();
        assertThat(explain("--header=X-Readonly: true", "--header=Connection: X-READONLY"))
                .isOne();

        assertThat(stage.inspected(origin.port())
                        .ask(post("/mcp", call("read_file"), "X-Readonly: true"))
                        .status())
                .isEqualTo(200);
        assertThat(explain("--header=X-Readonly: true")).isZero();
    }

    private int explain(String... headers) {
        List<String> flags = Lists.newArrayList(
                "explain",
                "--policy=" + stage.folder().resolve("policy"),
                "--pod=agents/research",
                "--url=https://" + MCP + "/mcp",
                "--tool=read_file");
        Collections.addAll(flags, headers);
        PrintWriter ignored = new PrintWriter(Writer.nullWriter());
        return Toolgate.run(flags, Map.of(), ignored, ignored);
    }

    @Test
    void aTrailerCannotReplaceAHeaderThatWasJudged() throws Exception {
        stage.start(READ_ONLY)
                .inspected(origin.port())
                .ask(head("POST /mcp", "X-Readonly: true", "Transfer-Encoding: chunked")
                        + Message.chunk(call("read_file")) + "0\r\nX-Readonly: false\r\n\r\n");

        assertThat(origin.onlyRequest().headers().get("x-readonly")).containsExactly("true");
    }

    @Test
    void aToolThatIsRevokedWhileTheProviderIsAskedNeverArrives() throws Exception {
        Origin provider = stage.plainOrigin().handles((request, wire) -> {
            proceed.await();
            wire.send("HTTP/1.1 200 OK\r\nContent-Length: 14\r\n\r\n{\"apiKey\":\"k\"}");
        });
        String key =
                "    - {name: key, match: [{domains: ['*']}], actions: {tokenTransformation: {credentialRef: {credentialProvider: {name: p}}, apiKey: {valueTemplate: '{{ .Token }}'}}}}\n";
        Path token = Files.writeString(stage.folder().resolve("token"), "token");
        Wire waiting = stage.start(
                        ALLOW_LIST + key,
                        "--credential-provider=http://127.0.0.1:" + provider.port(),
                        "--credential-provider-token-file=" + token)
                .inspected(origin.port())
                .send(post("/mcp", call("read_file")));
        await().until(() -> provider.requests().size() == 1);

        changeTo(ALLOW_LIST.replace("read_file", "search_docs") + key);

        assertThat(stage.decision(waiting.reply()).path("reason").asString()).isEqualTo("tool_denied");
        assertThat(origin.connections()).isZero();
    }

    @Test
    void aToolThatIsRevokedDuringTheDialNeverArrivesAndHasOneLine() throws Exception {
        Wire waiting = dialling(ALLOW_LIST, post("/mcp", call("read_file")));

        changeTo(ALLOW_LIST.replace("read_file", "search_docs"));

        assertThat(stage.decision(waiting.reply()).path("reason").asString()).isEqualTo("tool_denied");
        assertThat(origin.received()).isEmpty();
        stage.server().close();
        assertThat(stage.decisions()).filteredOn(line -> line.has("tool")).hasSize(1);
    }

    @Test
    void anUnjudgedUploadIsJudgedIfARuleArrivesDuringTheDial() throws Exception {
        String request = post("/mcp", call("delete_record"));
        Wire waiting = dialling(ALLOW_LIST.replace("/mcp", "/elsewhere"), request.substring(0, request.length() - 1));

        changeTo(ALLOW_LIST);

        assertThat(waiting.ask("}").status()).isEqualTo(403);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aGuardThatArrivesDuringTheDialFiltersTheReplyOnThatSameConnection() throws Exception {
        origin.answers("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: " + LIST.length()
                + "\r\n\r\n" + LIST);
        Wire waiting = dialling(ALLOW_LIST, post("/mcp", "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/list\"}"));

        changeTo(ALLOW_LIST + guard(""));

        assertThat(waiting.reply().text()).contains("read_file").doesNotContain("delete_record");
        assertThat(origin.connections()).isOne();
    }

    @Test
    void exactlyTheLimitOfRacingCallsArrivesAndARestartForgetsNone() throws Exception {
        String limited = guard("tools: [{rateLimit: {calls: 5, per: 1h}}]");
        stage.start(limited);
        List<Wire> callers = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            callers.add(stage.inspected(origin.port()));
        }
        for (Wire caller : callers) {
            caller.send(post("/mcp", call("read_file")));
        }
        for (Wire caller : callers) {
            caller.reply();
        }

        stage.server().close();
        Message reply = stage.start(limited).inspected(origin.port()).ask(post("/mcp", call("read_file")));

        assertThat(reply.text()).contains("limited to 5 calls in 3600 seconds; retry in ");
        assertThat(origin.requests()).hasSize(5);
    }

    /** Sends a request whose origin accepts the connection, and does not finish TLS until {@link #changeTo}. */
    private Wire dialling(String policy, String request) throws Exception {
        origin.onAccept(wire -> proceed.await());
        Wire wire = stage.start(policy, "--connect-timeout=1m")
                .inspected(origin.port())
                .send(request);
        await().until(() -> origin.connections() == 1);
        return wire;
    }

    /** Puts the policy in force, and only then ends the wait. */
    private void changeTo(String policy) throws Exception {
        stage.change(policy);
        proceed.countDown();
    }
}
