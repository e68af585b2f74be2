package dev.toolgate.stage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.net.Addresses;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;

/** {@code toolgate serve} in a process of its own, on a stage's policy and state folders. */
public final class ServeProcess {
    private static final Pattern READY = Pattern.compile("ready: proxy on 127.0.0.1:(\\d+), admin on 127.0.0.1:(\\d+)");

    private final Stage stage;
    private final Program program;

    /** @param wrapper the start of the command, such as {@code prlimit} and its flags */
    public ServeProcess(Stage stage, List<String> wrapper, int proxyPort, int adminPort, String... flags)
            throws IOException {
        this.stage = stage;
        List<String> command = new ArrayList<>(wrapper);
        Collections.addAll(
                command,
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-Djava.io.tmpdir=" + Files.createDirectories(stage.folder().resolve("tmp")),
                "-cp",
                System.getProperty("java.class.path"),
                Toolgate.class.getName(),
                "serve",
                "--policy=policy",
                "--state=state",
                "--listen=127.0.0.1:" + proxyPort,
                "--admin-listen=127.0.0.1:" + adminPort,
                "--allow-destination=127.0.0.1",
                "--resolve=" + Stage.MCP + "=127.0.0.1");
        Collections.addAll(command, flags);
        program = Program.start(stage, Map.of(), command);
    }

    public Program program() {
        return program;
    }

    public void awaitMessage(String text) {
        await().atMost(Duration.ofMinutes(1))
                .until(() -> !program.handle().isAlive() || program.errors().contains(text));
        assertThat(program.errors()).contains(text);
    }

    private int port(int group) {
        if (!program.errors().contains("Pods: ")) {
            awaitMessage("Pods: ");
        }
        return Integer.parseInt(READY.matcher(program.errors())
                .results()
                .findFirst()
                .orElseThrow()
                .group(group));
    }

    public int proxyPort() {
        return port(1);
    }

    public int adminPort() {
        return port(2);
    }

    public Wire proxyFrom(String source) throws IOException {
        return stage.keep(Wire.on(new Socket(Stage.LOOPBACK, proxyPort(), Addresses.parse(source), 0)));
    }

    public String admin(String path) throws IOException {
        try (Wire wire = Wire.on(new Socket(Stage.LOOPBACK, adminPort()))) {
            return wire.ask(Stage.head("GET " + path)).text();
        }
    }

    public void stop() throws InterruptedException {
        program.handle().destroy();
        program.succeeds();
    }
}
