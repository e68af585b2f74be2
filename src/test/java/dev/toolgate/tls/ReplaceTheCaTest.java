package dev.toolgate.tls;

import static dev.toolgate.stage.Stage.MCP;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Host;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.math.BigInteger;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.security.KeyPair;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.concurrent.atomic.AtomicReference;
import javax.net.ssl.SSLContext;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class ReplaceTheCaTest {
    private static final String EXPIRY = "toolgate_ca_expiry_timestamp_seconds";
    private static final String REFUSED = "toolgate_ca_refused";
    private static final String CALL = Stage.post("/mcp", Stage.call("read_file"));

    @RegisterExtension
    final Stage stage = new Stage();

    private record Ca(X509Certificate certificate, KeyPair keys) {
        static Ca lasting(String name, int days) throws Exception {
            KeyPair keys = Certificates.newKeyPair();
            X500Name subject = new X500Name("CN=" + name);
            JcaX509v3CertificateBuilder builder = new JcaX509v3CertificateBuilder(
                    subject, BigInteger.ONE, inDays(-10), inDays(days), subject, keys.getPublic());
            builder.addExtension(Extension.basicConstraints, true, new BasicConstraints(true));
            return new Ca(
                    new JcaX509CertificateConverter()
                            .getCertificate(builder.build(
                                    new JcaContentSignerBuilder("SHA256withECDSA").build(keys.getPrivate()))),
                    keys);
        }

        private static Date inDays(int days) {
            return Date.from(Instant.now().plus(Duration.ofDays(days)));
        }

        String pem() {
            return Pem.encode(certificate);
        }

        String key() {
            return Pem.encode(keys.getPrivate());
        }

        double expiry() {
            return (double) certificate.getNotAfter().toInstant().getEpochSecond();
        }
    }

    @Test
    void aSecretVolumesSwapChangesNewHandshakesAndLeavesOpenConnections() throws Exception {
        Ca old = Ca.lasting("old", 20);
        Ca next = Ca.lasting("next", 400);
        Path volume = Files.createDirectory(stage.folder().resolve("volume"));
        mount(volume, "..1", old);
        Path certificate = Files.createSymbolicLink(volume.resolve("tls.crt"), Path.of("..data/tls.crt"));
        Path key = Files.createSymbolicLink(volume.resolve("tls.key"), Path.of("..data/tls.key"));
        int admission = freePort();
        Origin origin = stage.tlsOrigin();
        stage.start(
                Stage.ALLOW_LIST,
                "--ca-cert=" + certificate,
                "--ca-key=" + key,
                "--admission-listen=127.0.0.1:" + admission);
        // One context offers its sessions again, and a resumed one would show the old certificate.
        SSLContext client = trusting(old, next);
        Wire open = stage.tunnel(MCP, origin.port()).tls(client, MCP);
        assertThat(open.ask(CALL).status()).isEqualTo(200);
        assertThat(issuerOf(open)).isEqualTo("CN=old");
        assertThat(issuerOf(webhook(admission, client))).isEqualTo("CN=old");
        assertThat(stage.metric(EXPIRY)).isEqualTo(old.expiry());

        mount(volume, "..2", next);

        await().until(() -> stage.metric(EXPIRY) == next.expiry());
        Wire fresh = stage.tunnel(MCP, origin.port()).tls(client, MCP);
        assertThat(issuerOf(fresh)).isEqualTo("CN=next");
        assertThat(fresh.ask(CALL).status()).isEqualTo(200);
        assertThat(issuerOf(webhook(admission, client))).isEqualTo("CN=next");
        assertThat(open.ask(CALL).status()).isEqualTo(200);
        assertThat(stage.metric(REFUSED)).isZero();
    }

    @Test
    void whatCannotBeUsedIsRefusedAndTheOldCaStays() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(Stage.ALLOW_LIST);
        Path key = stage.gatewayCa().resolveSibling("ca-key.pem");
        SSLContext client = Stage.trusting(stage.gatewayCa());
        List<String> sound = List.of(Files.readString(stage.gatewayCa()), Files.readString(key));
        Ca next = Ca.lasting("next", 400);
        Ca expired = Ca.lasting("expired", -1);

        for (List<String> files : List.of(
                List.of(next.pem(), sound.get(1)),
                List.of(expired.pem(), expired.key()),
                List.of(next.pem().substring(0, 200), next.key()),
                List.of("", ""))) {
            write(files.get(0), files.get(1));
            stage.server().reload();
            assertThat(stage.metric(REFUSED)).isOne();
            assertThat(stage.tunnel(MCP, origin.port())
                            .tls(client, MCP)
                            .ask(CALL)
                            .status())
                    .isEqualTo(200);

            write(sound.get(0), sound.get(1));
            stage.server().reload();
            assertThat(stage.metric(REFUSED)).isZero();
        }
    }

    @Test
    void aKeyThatComesAfterItsCertificateCompletesTheChange() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(Stage.ALLOW_LIST);
        Ca next = Ca.lasting("next", 400);

        Files.writeString(stage.gatewayCa(), next.pem());
        stage.server().reload();
        Files.writeString(stage.gatewayCa().resolveSibling("ca-key.pem"), next.key());

        await().until(() -> stage.metric(EXPIRY) == next.expiry() && stage.metric(REFUSED) == 0);
        assertThat(issuerOf(stage.inspected(origin.port()))).isEqualTo("CN=next");
    }

    @Test
    void theWebhooksCertificateIsRenewedBeforeItExpires() {
        AtomicReference<Instant> now = new AtomicReference<>(Instant.now());
        SSLContext context = RenewingContext.of(() -> Stage.ORIGIN_CA, Host.parse("localhost"), now::get);
        Object first = context.getServerSessionContext();
        assertThat(context.getServerSessionContext()).isSameAs(first);

        now.set(now.get().plus(Certificates.LEAF_LIFETIME).minus(Duration.ofDays(1)));

        assertThat(context.getServerSessionContext()).isNotSameAs(first);
    }

    private void write(String certificate, String key) throws IOException {
        Files.writeString(stage.gatewayCa(), certificate);
        Files.writeString(stage.gatewayCa().resolveSibling("ca-key.pem"), key);
    }

    /** As the kubelet does: a new folder, and one rename of the link to it. */
    private static void mount(Path volume, String version, Ca ca) throws IOException {
        Path folder = Files.createDirectory(volume.resolve(version));
        Files.writeString(folder.resolve("tls.crt"), ca.pem());
        Files.writeString(folder.resolve("tls.key"), ca.key());
        Path link = Files.createSymbolicLink(volume.resolve("..data_tmp"), Path.of(version));
        Files.move(link, volume.resolve("..data"), StandardCopyOption.ATOMIC_MOVE);
    }

    private SSLContext trusting(Ca one, Ca other) throws IOException {
        return Stage.trusting(Files.writeString(stage.folder().resolve("both.pem"), one.pem() + other.pem()));
    }

    private Wire webhook(int port, SSLContext client) throws IOException {
        Wire wire = stage.keep(Wire.on(new Socket(Stage.LOOPBACK, port))).tls(client, "localhost");
        assertThat(wire.ask(Stage.post("/policies", "{}")).status()).isEqualTo(400);
        return wire;
    }

    private static int freePort() throws IOException {
        try (ServerSocket socket = new ServerSocket(0, 1, Stage.LOOPBACK)) {
            return socket.getLocalPort();
        }
    }

    private static String issuerOf(Wire wire) throws IOException {
        return wire.certificate().getIssuerX500Principal().getName();
    }
}
