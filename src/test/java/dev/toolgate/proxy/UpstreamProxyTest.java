package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.LOOPBACK;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Authority;
import dev.toolgate.stage.Dns;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UpstreamProxyTest {
    private static final String CREDENTIALS =
            "Basic " + Base64.getEncoder().encodeToString("me:p@ss+word".getBytes(UTF_8));

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin company;

    /** A company proxy that wants credentials, answers URLs itself, and tunnels every name to loopback. */
    @BeforeEach
    void startCompanyProxy() throws IOException {
        company = stage.plainOrigin().handles((request, wire) -> {
            if (!CREDENTIALS.equals(request.header("proxy-authorization"))) {
                wire.send("HTTP/1.1 407 Proxy Authentication Required\r\nContent-Length: 0\r\n\r\n");
            } else if (!request.firstLine().startsWith("CONNECT")) {
                wire.send(Origin.OK);
            } else {
                try (Socket far =
                        new Socket(LOOPBACK, Authority.parse(request.target()).port())) {
                    wire.send("HTTP/1.1 200 OK\r\n\r\n");
                    new Thread(new FutureTask<>(() -> far.getInputStream()
                                    .transferTo(wire.socket().getOutputStream())))
                            .start();
                    wire.in().transferTo(far.getOutputStream());
                }
            }
        });
    }

    private void start(String password, String... flags) throws Exception {
        List<String> all = new ArrayList<>(List.of(flags));
        all.add("--upstream-proxy=http://me:" + password + "@127.0.0.1:" + company.port());
        all.add(stage.keep(new Dns())
                .knows("guarded.test", "127.1.0.1", "127.0.0.1")
                .flag());
        stage.start(ALLOW_LIST, all.toArray(String[]::new));
    }

    @Test
    void inspectedTlsIsJudgedFirstAndStaysEncryptedThroughTheProxy() throws Exception {
        Origin origin = stage.tlsOrigin();
        start("p%40ss+word");
        Wire wire = stage.inspected(origin.port());

        assertThat(wire.ask(post("/mcp", call("delete_record"))).status()).isEqualTo(403);
        assertThat(wire.ask(post("/mcp", call("read_file"))).text()).isEqualTo("ok");
        assertThat(origin.onlyRequest().header("proxy-authorization")).isNull();
        assertThat(company.received())
                .contains("CONNECT " + MCP + ":" + origin.port())
                .doesNotContain("read_file");
    }

    @Test
    void aNameThatOnlyTheProxyKnowsIsReached() throws Exception {
        Origin greeter = stage.plainOrigin().runs(wire -> wire.send("hi").send(wire.read(4)));
        start("p%40ss+word");

        assertThat(stage.proxy()
                        .ask(head("GET http://outside.test/a?b", "Proxy-Authorization: own"))
                        .text())
                .isEqualTo("ok");
        assertThat(company.onlyRequest().target()).isEqualTo("http://outside.test:80/a?b");
        Wire tunnel = stage.tunnel("outside.test", greeter.port());
        assertThat(tunnel.read(2)).isEqualTo("hi");
        assertThat(tunnel.send("ping").read(4)).isEqualTo("ping");
    }

    @Test
    void aNameWithAnyGuardedAddressIsNotHandedToTheProxy() throws Exception {
        start("p%40ss+word");

        assertThat(stage.proxy().ask(head("GET http://guarded.test/")).status()).isEqualTo(403);
        assertThat(company.connections()).isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"other.test", "a.example,.test", "127.0.0.0/24", "127.0.0.1"})
    void anExceptionIsDialledDirectly(String exceptions) throws Exception {
        Origin origin = stage.plainOrigin();
        start("p%40ss+word", "--no-upstream-proxy=" + exceptions);

        stage.proxy().ask(head("GET http://" + OTHER + ":" + origin.port() + "/"));

        assertThat(origin.onlyRequest().header("proxy-authorization")).isNull();
        assertThat(company.connections()).isZero();
    }

    @Test
    void theProxysRefusalIsNamedWithoutThePassword() throws Exception {
        start("wr0ng");

        for (String line : List.of("CONNECT outside.test:443", "GET http://outside.test/")) {
            Message answer = stage.proxy().ask(head(line));
            assertThat(answer.status()).isEqualTo(502);
            assertThat(answer.text()).contains("upstream proxy", "407").doesNotContain("wr0ng");
        }
    }
}
