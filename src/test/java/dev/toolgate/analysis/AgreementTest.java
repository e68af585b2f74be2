package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** Sends generated requests through a real gateway with a generated policy, and asks {@code explain} about each. */
class AgreementTest {
    private static final int REQUESTS = 12;

    @RegisterExtension
    final Stage stage = new Stage();

    private record Call(
            String source,
            boolean tls,
            String host,
            Origin origin,
            String method,
            String target,
            List<String> headers,
            String body) {
        String authority() {
            return host + ":" + origin.port();
        }
    }

    static LongStream seeds() {
        return LongStream.range(0, Long.getLong("agreement.policies", 20));
    }

    @ParameterizedTest
    @MethodSource("seeds")
    void explainSaysWhatTheGatewayDoes(long seed) throws Exception {
        Origin secure = stage.tlsOrigin().answers(Origin.OK);
        Origin plain = stage.plainOrigin().answers(Origin.OK);
        Dice dice = new Dice(seed, secure.port());
        String policy = dice.policy();
        stage.start(policy);
        Path both = Files.writeString(
                stage.folder().resolve("both.pem"),
                Files.readString(stage.gatewayCa()) + Files.readString(stage.originCa()));
        SSLContext trust = Stage.trusting(both);

        for (int i = 0; i < REQUESTS; i++) {
            Call call = call(dice, secure, plain);
            int before = call.origin().requests().size();
            send(call, trust);
            int index = i;
            JsonNode live = await().pollInterval(Duration.ofMillis(5))
                    .until(stage::decisions, log -> log.size() > index)
                    .get(i);
            boolean arrived = call.origin().requests().size() > before;

            Command explained = explain(describe(call));
            String story = call + "\n" + live + "\n" + explained + "\n" + policy;
            assertThat(explained.exit()).as(story).isEqualTo(arrived ? 0 : 1);
            JsonNode result = explained.json().path("result");
            for (String field : List.of("result", "reason", "detail", "profile", "rule", "mcpMethod", "tool")) {
                assertThat(result.path(field)).as(field + " of " + story).isEqualTo(live.path(field));
            }
            assertThat(result.at("/wouldDeny/reason")).as(story).isEqualTo(live.path("wouldDeny"));
            assertThat(explained.json().at("/reach/rule")).as(story).isEqualTo(live.path("trafficRule"));
            for (JsonNode rule : explained.json().path("rules")) {
                assertThat(!rule.path("decided").asBoolean()
                                || rule.path("state").asString().equals("matched"))
                        .as(story)
                        .isTrue();
            }

            // From the log alone it may be unable to tell, but it is never wrong.
            Command logged = explain(List.of(
                    "--decision=" + live.path("id").asString(),
                    "--decision-log=" + stage.folder().resolve("state/decisions.jsonl")));
            assertThat(logged.json().path("verdict").asString())
                    .as(logged + story)
                    .isIn(arrived ? "allowed" : "denied", "unknown");
        }
    }

    private static Call call(Dice dice, Origin secure, Origin plain) {
        boolean tls = dice.oneIn(2);
        String body = dice.pick(
                Stage.call("read", "{\"path\":\"/workspace/a\"}"),
                Stage.call("read", "{\"path\":\"/etc\"}"),
                Stage.call("write", "{\"path\":\"/workspace/a\"}"),
                dice.pick("{\"method\":\"tools/list\",\"id\":1}", "[" + Stage.call("write") + "]", "a=b"),
                "");
        return new Call(
                dice.oneIn(20) ? "127.0.0.3" : dice.pick("127.0.0.1", "127.0.0.1", "127.0.0.2"),
                tls,
                dice.pick(Stage.MCP, Stage.MCP, Stage.MCP, Stage.OTHER, "127.0.0.1"),
                tls ? secure : plain,
                body.isEmpty() ? "GET" : "POST",
                dice.pick("/mcp", "/mcp", "/mcp", "/admin", dice.pick("/MCP/", "/%6dcp", "/a/../mcp"))
                        + dice.pick("", "?team=red"),
                List.of(
                        "MCP-Protocol-Version: " + (dice.oneIn(6) ? "1999" : "2025-11-25"),
                        "X-Team: " + dice.pick("red", "blue")),
                body);
    }

    private void send(Call call, SSLContext trust) throws IOException {
        String rest = " HTTP/1.1\r\nHost: " + call.authority() + "\r\n";
        String request = call.target() + rest + String.join("\r\n", call.headers()) + "\r\nContent-Length: "
                + call.body().length() + "\r\n\r\n" + call.body();
        try (Wire wire = stage.proxyFrom(Addresses.parse(call.source()))) {
            if (!call.tls()) {
                wire.ask(call.method() + " http://" + call.authority() + request);
            } else if (wire.send("CONNECT " + call.authority() + rest + "\r\n")
                            .head()
                            .status()
                    == 200) {
                wire.tls(trust, call.host()).ask(call.method() + " " + request);
            }
        } catch (SSLException | SocketException closed) {
            // A tunnel that policy closes ends in the handshake; its record says why.
        }
    }

    private static List<String> describe(Call call) {
        List<String> flags = new ArrayList<>(List.of(
                "--source=" + call.source(),
                "--url=" + (call.tls() ? "https://" : "http://") + call.authority() + call.target(),
                "--method=" + call.method(),
                "--body=" + call.body()));
        call.headers().forEach(header -> flags.add("--header=" + header));
        return flags;
    }

    private Command explain(List<String> flags) {
        List<String> all = new ArrayList<>(List.of(
                "explain",
                "--output=json",
                "--policy=" + stage.folder().resolve("policy"),
                "--allow-destination=127.0.0.0/16",
                "--resolve=" + Stage.MCP + "=127.0.0.1",
                "--resolve=" + Stage.OTHER + "=127.0.0.1"));
        all.addAll(flags);
        return Command.run(all);
    }
}
