package dev.toolgate.peers;

import static dev.toolgate.stage.Stage.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.net.Authority;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** OpenSSL's server in many settings. */
@Tag("peers")
class OriginTlsTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private final Peers peers = new Peers(stage);

    private Program openssl(String arguments) throws IOException {
        return peers.direct(ObjectArrays.concat(
                Peers.installed("openssl"), arguments.strip().split(" +")));
    }

    private int serve(String key, String settings) throws Exception {
        assumeTrue(
                !settings.matches(".* (DHE-|ffdhe).*")
                        || Stream.of(SSLContext.getDefault()
                                        .getSupportedSSLParameters()
                                        .getCipherSuites())
                                .anyMatch(suite -> suite.startsWith("TLS_DHE_")),
                "this JDK's java.security turns Diffie-Hellman off");
        openssl("req -x509 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext subjectAltName=DNS:" + MCP
                        + " -newkey " + key.replace("ec:", "ec -pkeyopt ec_paramgen_curve:"))
                .succeeds();
        String address = openssl("s_server -accept 127.0.0.1:0 -www -key key.pem -cert cert.pem " + settings)
                .awaitLine("ACCEPT");
        stage.start(ALLOW_LIST, "--upstream-ca=" + stage.folder().resolve("cert.pem"));
        return Authority.parse(address, 0).port();
    }

    @ParameterizedTest
    @CsvSource({
        "rsa:2048, -tls1_2 -cipher ECDHE-RSA-CHACHA20-POLY1305",
        "rsa:2048, -tls1_2 -cipher ECDHE-RSA-AES256-SHA384",
        "rsa:2048, -tls1_2 -cipher DHE-RSA-AES256-GCM-SHA384",
        "rsa:2048, -tls1_2 -cipher DHE-RSA-CHACHA20-POLY1305",
        "rsa:2048, -tls1_2 -cipher AES256-GCM-SHA384",
        "rsa:2048, -tls1_3 -groups ffdhe3072",
        "rsa-pss, -tls1_3",
        "ec:P-256, -tls1_2 -cipher ECDHE-ECDSA-CHACHA20-POLY1305",
        "ec:P-256, -tls1_2 -cipher ECDHE-ECDSA-AES128-SHA256",
        "ec:P-256, -tls1_2 -cipher ECDHE-ECDSA-AES256-SHA",
        "ec:P-256, -tls1_3 -ciphersuites TLS_CHACHA20_POLY1305_SHA256",
        "ec:P-256, -tls1_3 -groups X448",
        "ec:P-256, -tls1_3 -groups P-521",
        "ec:P-256, -verify 1",
        "ec:P-521, -tls1_2",
        "ec:P-521, -tls1_3",
        "ed25519, -tls1_3",
        "ed448, -tls1_2"
    })
    void whatIsSoundWorks(String key, String settings) throws Exception {
        int port = serve(key, settings);

        assertThat(stage.inspected(port).ask(head("GET /")).text()).contains("s_server");
    }

    @ParameterizedTest
    @CsvSource({
        "/, -tls1_2 -Verify 1",
        "/, -tls1_3 -Verify 1",
        "/, -tls1_3 -Verify 1 -alpn h2",
        "/renegcert, -tls1_2",
        "/, -tls1_3 -ciphersuites TLS_AES_128_CCM_SHA256"
    })
    void anOriginThatCannotBeInspectedIsToldOfWithTheWayOut(String path, String settings) throws Exception {
        int port = serve("ec:P-256", settings);
        Message answer = stage.inspected(port).ask(head("GET " + path));

        assertThat(answer.status()).isEqualTo(502);
        assertThat(answer.text()).contains("Passthrough");
    }

    @ParameterizedTest
    @CsvSource({
        "rsa:2048, -tls1_1 -cipher ALL:@SECLEVEL=0",
        "rsa:2048, -tls1_2 -cipher NULL-SHA256:@SECLEVEL=0",
        "rsa:2048, -tls1_2 -cipher ADH-AES128-GCM-SHA256:@SECLEVEL=0",
        "rsa:1024, -tls1_2 -cipher DHE-RSA-AES128-GCM-SHA256:@SECLEVEL=0"
    })
    void whatIsUnsoundStaysRefused(String key, String settings) throws Exception {
        int port = serve(key, settings);

        assertThat(stage.inspected(port).ask(head("GET /")).status()).isEqualTo(502);
    }
}
