package dev.toolgate.cli;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.PODS;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.ServeProcess;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import dev.toolgate.tls.CertificateAuthority;
import dev.toolgate.tls.WatchedFiles;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Gateways in processes of their own, under signals and on hosts that are short of something. */
@EnabledOnOs(OS.LINUX)
class ProcessLifeTest {
    private static final String DENIED = post("http://" + MCP + "/mcp", call("delete_record"));

    @RegisterExtension
    final Stage stage = new Stage();

    private final Set<String> delivered = ConcurrentHashMap.newKeySet();
    private volatile boolean receiving = true;

    @BeforeEach
    void writePolicy() throws IOException {
        Origin receiver = stage.plainOrigin().runs(wire -> {
            for (Message head = wire.head(); head != null && receiving; head = wire.head()) {
                head.readBody(wire.in(), false);
                delivered.add(head.header("idempotency-key"));
                wire.send(Origin.OK);
            }
            wire.close();
        });
        stage.write("pods.yaml", PODS);
        stage.write(
                "policy.yaml",
                ALLOW_LIST
                        + "  audit: [{name: a, webhook: {url: 'http://127.0.0.1:%d/', request: {body: {text: %s}}}}]"
                                .formatted(receiver.port(), "x".repeat(1000)));
    }

    private ServeProcess serve(String... wrapper) throws IOException {
        return new ServeProcess(stage, List.of(wrapper), 0, 0);
    }

    /** With a tmpfs that only this gateway sees. */
    private ServeProcess serveWithVolume(String folder, String options, String... flags) throws IOException {
        Files.createDirectories(stage.folder().resolve(folder));
        return new ServeProcess(
                stage,
                List.of(
                        "unshare",
                        "-Urm",
                        "sh",
                        "-c",
                        "mount -t tmpfs -o \"$1\" none \"$2\" && shift 2 && exec \"$@\"",
                        "sh",
                        options,
                        folder),
                0,
                0,
                flags);
    }

    private static void deny(Wire wire, int times) throws IOException {
        for (int i = 0; i < times; i++) {
            assertThat(wire.ask(DENIED).status()).isEqualTo(403);
        }
    }

    @Test
    void theSameCommandTakesOverFromADrainingGateway() throws Exception {
        int proxy;
        int admin;
        try (ServerSocket one = new ServerSocket(0, 1, Stage.LOOPBACK);
                ServerSocket other = new ServerSocket(0, 1, Stage.LOOPBACK)) {
            proxy = one.getLocalPort();
            admin = other.getLocalPort();
        }
        ServeProcess old = new ServeProcess(stage, List.of(), proxy, admin, "--drain-timeout=1h");
        CountDownLatch finish = new CountDownLatch(1);
        Origin streaming = stage.plainOrigin().handles((request, to) -> {
            to.send(Origin.STREAM);
            finish.await();
            to.send("0\r\n\r\n");
        });
        Wire stream = old.proxyFrom("127.0.0.1").send(head("GET http://" + MCP + ":" + streaming.port() + "/"));
        stream.head();
        old.program().handle().destroy();
        old.awaitMessage("draining");
        deny(old.proxyFrom("127.0.0.1"), 1);

        ServeProcess next = new ServeProcess(stage, List.of(), proxy, admin);
        old.awaitMessage("taken over");
        for (int i = 0; i < 20; i++) {
            deny(next.proxyFrom("127.0.0.1"), 1);
            assertThat(next.admin("/readyz")).isEqualTo("ready\n");
        }
        Program third = new ServeProcess(stage, List.of(), proxy, admin).program();
        assertThat(third.exitCode()).isEqualTo(2);
        assertThat(third.errors()).contains("cannot listen");

        assertThat(old.program().handle().isAlive()).isTrue();
        finish.countDown();
        assertThat(stream.untilClosed()).endsWith("0\r\n\r\n");
        stream.close();
        old.program().succeeds();
        await().atMost(Duration.ofMinutes(1)).until(() -> delivered.size() == 21);
        next.stop();
        assertThat(stage.decisions()).hasSize(22);
        assertThat(stage.folder().resolve("tmp")).isEmptyDirectory();
    }

    @Test
    void gatewaysThatStartTogetherMakeOneCa() throws Exception {
        Callable<CertificateAuthority> open = () -> {
            ServeCommand flags = new ServeCommand();
            flags.state = stage.folder().resolve("state");
            try (WatchedFiles<CertificateAuthority> ca = flags.openCa()) {
                return ca.get();
            }
        };
        ExecutorService threads = Executors.newCachedThreadPool();
        stage.keep(threads::shutdown);

        for (Future<CertificateAuthority> ca : threads.invokeAll(Collections.nCopies(8, open))) {
            assertThat(stage.gatewayCa()).hasContent(ca.get().pem());
        }
    }

    @Test
    @Tag("peers")
    void sighupReopensTheLog() throws Exception {
        ServeProcess gateway = serve("env", "--default-signal=HUP");
        Wire wire = gateway.proxyFrom("127.0.0.1");
        Path log = stage.folder().resolve("state/decisions.jsonl");
        Files.move(log, log.resolveSibling("moved"));

        Program.start(
                        stage,
                        Map.of(),
                        List.of(
                                "sh",
                                "-c",
                                "kill -HUP " + gateway.program().handle().pid()))
                .succeeds();

        await().until(() -> Files.exists(log));
        stage.decision(wire.ask(DENIED));
        gateway.stop();
    }

    @Test
    @Tag("peers")
    void idleConnectionsLeaveDescriptorsForOtherCallersAndTheLog() throws Exception {
        ServeProcess gateway = serve("prlimit", "--nofile=512");
        for (int i = 0; i < 600; i++) {
            gateway.proxyFrom("127.0.0.2");
        }

        for (int i = 0; i < 10; i++) {
            deny(gateway.proxyFrom("127.0.0.1"), 10);
        }

        gateway.stop();
        assertThat(stage.decisions())
                .filteredOn(line -> line.path("pod").asString().equals("research"))
                .hasSize(100);
        assertThat(gateway.program().errors()).doesNotContain("Too many open files", "ERROR");
    }

    @Test
    @Tag("peers")
    void aNoexecTemporaryFolderIsNoObstacle() throws Exception {
        ServeProcess gateway = serveWithVolume("tmp", "noexec", "--transparent-listen=127.0.0.1:0");

        deny(gateway.proxyFrom("127.0.0.1"), 50);

        await().until(() -> delivered.size() == 50);
        assertThat(stage.folder().resolve("state").toFile().list())
                .noneMatch(name -> name.matches(".*(sqlite|netty).*"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"state/decisions.jsonl", "elsewhere.jsonl"})
    @Tag("peers")
    void aBacklogThatFilledItsVolumeDrains(String log) throws Exception {
        receiving = false;
        ServeProcess gateway = serveWithVolume("state", "size=2m", "--decision-log=" + log);
        deny(gateway.proxyFrom("127.0.0.1"), 1200);
        await().until(() -> gateway.admin("/metrics").contains("toolgate_store_failing{store=\"audit\"} 1.0"));

        receiving = true;

        await().atMost(Duration.ofMinutes(1))
                .untilAsserted(() -> assertThat(delivered.size())
                        .as(gateway.program().errors())
                        .isEqualTo(1200));
        await().until(() -> gateway.admin("/metrics").contains("toolgate_store_failing{store=\"audit\"} 0.0"));
    }
}
