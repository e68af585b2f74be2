package dev.toolgate.peers;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import dev.toolgate.state.ValkeyAddress;
import dev.toolgate.state.ValkeyStateStore;
import java.io.IOException;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Two gateways on one real Valkey, which asks for TLS and a password. */
@Tag("peers")
class SharedStateTest {
    private static final String POLICY = Stage.guard(
                    "tools: [{names: [search], rateLimit: {calls: 100, per: 1h}}, {names: [read_mail], marks: [private]}]")
            + """
    ---
    apiVersion: toolgate.dev/v1alpha1
    kind: ToolGuard
    metadata: {name: after-mail, namespace: agents}
    spec:
      selector: {matchLabels: {mark.toolgate.dev/private: "true"}}
      match: [{domains: [other.test]}]
      require: [{expression: 'false', message: post nowhere}]
    """;

    @RegisterExtension
    final Stage one = new Stage();

    @RegisterExtension
    final Stage two = new Stage();

    private Program valkey;
    private Origin origin;
    private String url;
    private Path ca;

    @BeforeEach
    void start() throws Exception {
        ca = one.folder().resolve("valkey.pem");
        String key = one.folder().resolve("valkey.key").toString();
        Program.start(
                        one,
                        Map.of(),
                        List.of(
                                "openssl",
                                "req",
                                "-x509",
                                "-newkey",
                                "ec",
                                "-pkeyopt",
                                "ec_paramgen_curve:P-256",
                                "-nodes",
                                "-subj",
                                "/CN=valkey",
                                "-addext",
                                "subjectAltName=IP:127.0.0.1",
                                "-keyout",
                                key,
                                "-out",
                                ca.toString()))
                .succeeds();
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, Stage.LOOPBACK)) {
            port = free.getLocalPort();
        }
        Path config = Files.writeString(one.folder().resolve("valkey.conf"), """
    bind 127.0.0.1
    port 0
    tls-port %d
    tls-cert-file %s
    tls-key-file %s
    tls-auth-clients no
    requirepass sesame
    save ""
    """.formatted(port, ca, key));
        valkey = Program.start(one, Map.of(), List.of(Program.installed("valkey-server"), config.toString()));
        await().until(() -> valkey.lines().toString().contains("Ready to accept"));
        url = "valkeys://127.0.0.1:" + port;
        Path password = Files.writeString(one.folder().resolve("password"), "sesame\n");
        for (Stage stage : List.of(one, two)) {
            stage.start(
                    POLICY,
                    "--state-store=" + url,
                    "--state-store-ca=" + ca,
                    "--state-store-password-file=" + password);
        }
        origin = one.plainOrigin();
    }

    private Message call(Wire wire, String host, String tool) throws IOException {
        String authority = host + ":" + origin.port();
        return wire.ask(Stage.post("http://" + authority + "/mcp", Stage.call(tool))
                .replace("Host: " + Stage.MCP, "Host: " + authority));
    }

    private ValkeyStateStore store(String at) throws IOException {
        return one.keep(new ValkeyStateStore(ValkeyAddress.parse(at).withPassword("sesame"), Stage.trusting(ca)));
    }

    @Test
    void exactlyAHundredOfAThousandRacingCallsPass() throws Exception {
        List<Callable<Integer>> callers = new ArrayList<>();
        for (int i = 0; i < 20; i++) {
            Wire wire = (i % 2 == 0 ? one : two).proxy();
            callers.add(() -> {
                int limited = 0;
                for (int n = 0; n < 50; n++) {
                    limited += call(wire, Stage.MCP, "search").text().contains("limited to 100") ? 1 : 0;
                }
                return limited;
            });
        }
        ExecutorService threads = Executors.newCachedThreadPool();
        one.keep(threads::shutdownNow);
        int limited = 0;
        for (Future<Integer> caller : threads.invokeAll(callers)) {
            limited += caller.get();
        }

        assertThat(limited).isEqualTo(900);
        assertThat(origin.requests()).hasSize(100);
    }

    @Test
    void eachHonoursTheOthersMarkAtOnce() throws Exception {
        Wire second = two.proxy();
        assertThat(call(second, Stage.OTHER, "post").text()).isEqualTo("ok");
        assertThat(call(one.proxy(), Stage.MCP, "read_mail").text()).isEqualTo("ok");
        assertThat(call(second, Stage.OTHER, "post").text()).contains("post nowhere", "private by read_mail");

        ValkeyStateStore store = store(url);
        store.sweep(Set.of());
        store.clear(
                Set.of(new StateKey.Mark(Iterables.getOnlyElement(store.marks().keySet()), "private")));
        assertThat(call(second, Stage.OTHER, "post").text()).isEqualTo("ok");
    }

    @Test
    void aChangedPinIsSharedUntilItMatches() throws Exception {
        StateKey.Pin pin = new StateKey.Pin(
                "*",
                new ObjectId(Kind.TOOL_GUARD, "agents", "guard"),
                Authority.parse("mcp.example.com:443"),
                "sha256:0");
        store(url).commit(Set.of(new Effect.MarkPin(pin, true, "agents/research/")));
        assertThat(store(url).read(Set.of(pin)).changed()).containsExactly(pin);
        store(url).commit(Set.of(new Effect.MarkPin(pin, false, "agents/builder/")));
        assertThat(store(url).read(Set.of(pin)).changed()).isEmpty();
    }

    @Test
    void aCertificateForAnotherNameIsRefused() {
        assertThatThrownBy(() -> store(url.replace("127.0.0.1", "localhost")).marks())
                .hasMessageContaining("No name matching localhost");
    }

    @Test
    void withoutTheStoreOnlyTheCallsThatNeedItAreRefused() throws Exception {
        valkey.close();
        valkey.handle().onExit().get();

        assertThat(call(one.proxy(), Stage.MCP, "search").status()).isEqualTo(503);
        assertThat(call(one.proxy(), Stage.MCP, "read_mail").status()).isEqualTo(503);
        assertThat(call(one.proxy(), Stage.OTHER, "post").status()).isEqualTo(503);
        assertThat(origin.received()).isEmpty();
        assertThat(call(one.proxy(), Stage.MCP, "read_file").text()).isEqualTo("ok");
    }
}
