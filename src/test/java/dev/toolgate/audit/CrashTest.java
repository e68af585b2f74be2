package dev.toolgate.audit;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.LOOPBACK;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.PODS;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.io.MoreFiles;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Gateways in processes of their own, which share a state folder and are killed with SIGKILL. */
class CrashTest {
    private static final int PIPELINED = 50;

    @RegisterExtension
    final Stage stage = new Stage();

    private record Running(Process process, Wire wire, Path stdout) {
        void kill() throws InterruptedException {
            process.destroyForcibly().waitFor();
        }

        void stop() throws IOException, InterruptedException {
            wire.close();
            process.destroy();
            assertThat(process.waitFor()).isZero();
        }
    }

    @Test
    void everyDenialOutlivesADeadReceiverAndSigkill() throws Exception {
        Origin receiver = stage.plainOrigin().runs(Wire::close);
        Running gateway = serve(auditing(receiver));
        List<String> denied = new ArrayList<>();
        while (denied.size() < 5000) {
            deny(denied, gateway);
        }
        gateway.kill();
        Set<String> ids = ConcurrentHashMap.newKeySet();
        receiver.runs(wire -> {
            for (Message head = wire.head(); head != null; head = wire.head()) {
                head.readBody(wire.in(), false);
                ids.add(head.header("idempotency-key").replaceFirst("-0$", ""));
                wire.send(Origin.OK);
            }
        });

        stage.start(ALLOW_LIST);

        assertThat(logged().stream().map(DecisionRecord::id).toList()).isEqualTo(denied);
        await().atMost(Duration.ofMinutes(2)).until(() -> ids.size() >= denied.size());
        assertThat(ids.equals(new HashSet<>(denied))).isTrue();
    }

    @Test
    void aCallInFlightGetsItsLineAndItsEventOnceItsGatewayIsDead() throws Exception {
        Origin receiver = stage.plainOrigin();
        Running gateway = serve(auditing(receiver));
        gateway.wire().ask(read(stage.plainOrigin()));
        sendUnanswered(gateway);
        await().until(() -> logged().size() == 1);

        stage.start(ALLOW_LIST).server().close();
        assertThat(logged()).extracting(DecisionRecord::status).containsExactly(200);
        gateway.kill();
        stage.start(ALLOW_LIST);

        List<DecisionRecord> log = logged();
        assertThat(log).extracting(DecisionRecord::status).containsExactly(200, 0);
        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(receiver.requests())
                        .extracting(event -> event.header("idempotency-key") + " " + event.text())
                        .containsOnly(
                                log.get(0).id() + "-0 read_file 200", log.get(1).id() + "-0 read_file 0"));
        stage.server().close();
        assertThat(journals()).isEmpty();
        assertThat(SignedLogTest.toolgate("verify", "--state=" + state()))
                .startsWith("0 ")
                .contains("2 lines signed", "after a crash: 1 line");
    }

    @Test
    void linesForStandardOutputWaitForAStartThatLogsThere() throws Exception {
        Running gateway = serve(ALLOW_LIST, "--decision-log=-");
        sendUnanswered(gateway);
        gateway.kill();

        stage.start(ALLOW_LIST).server().close();
        Running next = serve(ALLOW_LIST, "--decision-log=-");
        next.stop();

        assertThat(logged()).isEmpty();
        assertThat(Files.readAllLines(next.stdout())).singleElement().asString().contains("\"status\":0,");
        assertThat(journals()).isEmpty();
    }

    @Test
    void twoGatewaysAppendToOneLogAndRotateIt() throws Exception {
        Running first = serve(ALLOW_LIST, "--decision-log-size=2MiB");
        Running second = serve(ALLOW_LIST, "--decision-log-size=2MiB");
        List<String> denied = new ArrayList<>();
        while (denied.size() < 3000) {
            deny(denied, first, second);
        }
        first.kill();
        second.stop();

        stage.start(ALLOW_LIST, "--decision-log-size=2MiB");

        assertThat(state().resolve("decisions.jsonl.2")).exists();
        assertThat(SignedLogTest.toolgate("verify", "--state=" + state()))
                .startsWith("0 ")
                .contains("whole");
        assertThat(logged().stream().map(DecisionRecord::id).sorted().toList())
                .isEqualTo(denied.stream().sorted().toList());
    }

    private static String auditing(Origin receiver) {
        return ALLOW_LIST + """
                  audit:
                    - name: a
                      webhook:
                        url: http://127.0.0.1:%d/
                        request: {body: {text: '{{ .MCP.Tool }} {{ .Response.Status }}'}}
                """.formatted(receiver.port());
    }

    private static String read(Origin origin) {
        return post("http://" + MCP + ":" + origin.port() + "/mcp", call("read_file"));
    }

    private void sendUnanswered(Running gateway) throws IOException {
        Origin silent = stage.plainOrigin().handles((request, wire) -> {});
        gateway.wire().send(read(silent));
        await().atMost(Duration.ofMinutes(1)).until(() -> !silent.requests().isEmpty());
    }

    private static void deny(List<String> ids, Running... gateways) throws IOException {
        for (Running gateway : gateways) {
            gateway.wire()
                    .send(post("http://" + MCP + "/mcp", call("delete_record")).repeat(PIPELINED));
        }
        for (Running gateway : gateways) {
            for (int i = 0; i < PIPELINED; i++) {
                ids.add(gateway.wire().reply().header("x-toolgate-decision"));
            }
        }
    }

    private Path state() {
        return stage.folder().resolve("state");
    }

    private List<DecisionRecord> logged() throws IOException {
        List<DecisionRecord> records = new ArrayList<>();
        LogReader.read(List.of(state().resolve("decisions.jsonl")), records::add, Assertions::fail);
        return records;
    }

    private List<Path> journals() throws IOException {
        return MoreFiles.listFiles(state()).stream()
                .filter(file -> file.getFileName().toString().contains("journal"))
                .toList();
    }

    private Running serve(String policy, String... flags) throws IOException {
        stage.write("pods.yaml", PODS);
        stage.write("policy.yaml", policy);
        Path stdout = Files.createTempFile(stage.folder(), "stdout", "");
        Path stderr = Files.createTempFile(stage.folder(), "stderr", "");
        ProcessBuilder command = new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-cp",
                System.getProperty("java.class.path"),
                Toolgate.class.getName(),
                "serve",
                "--policy=" + stage.folder().resolve("policy"),
                "--state=" + state(),
                "--listen=127.0.0.1:0",
                "--admin-listen=127.0.0.1:0",
                "--allow-destination=127.0.0.1",
                "--resolve=" + MCP + "=127.0.0.1");
        command.command().addAll(List.of(flags));
        Process process = command.redirectOutput(stdout.toFile())
                .redirectError(stderr.toFile())
                .start();
        stage.keep(() -> process.destroyForcibly().onExit().join());
        Pattern ready = Pattern.compile("proxy on 127.0.0.1:(\\d+)");
        Matcher found = await().atMost(Duration.ofMinutes(1))
                .until(() -> ready.matcher(Files.readString(stderr)), Matcher::find);
        return new Running(
                process, stage.keep(Wire.on(new Socket(LOOPBACK, Integer.parseInt(found.group(1))))), stdout);
    }
}
