package dev.toolgate.cli;

import dev.toolgate.admin.Metrics;
import dev.toolgate.tls.CertificateAuthority;
import dev.toolgate.tls.Trust;
import dev.toolgate.tls.WatchedFiles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;

/** The CA that {@code serve} signs with, and the others that it gives to held Pods. Both follow their files. */
final class Authorities implements Closeable {
    private final WatchedFiles<CertificateAuthority> own;
    private final WatchedFiles<String> others;

    Authorities(ServeCommand flags) throws IOException {
        List<Path> podCas = flags.node.name == null ? List.of() : flags.node.podCas;
        String pem = Trust.pem(podCas);
        own = flags.openCa();
        others = new WatchedFiles<>("--pod-ca", podCas, pem, () -> Trust.pem(podCas));
    }

    CertificateAuthority signer() {
        return own.get();
    }

    /** In PEM, with the CAs of origins, whose own certificates a Pod sees where TLS is relayed. */
    Supplier<String> forPods(List<Path> upstreamCas) throws IOException {
        String ofOrigins = Trust.pem(upstreamCas);
        return () -> {
            String signer = signer().pem();
            return signer + others.get().replace(signer, "") + ofOrigins;
        };
    }

    void reportTo(Metrics metrics) {
        metrics.gauge(
                "toolgate_ca_expiry_timestamp_seconds",
                "When the CA in use, or an issuer of it, expires, in Unix time.",
                () -> signer().expiry().getEpochSecond());
        metrics.gauge(
                "toolgate_ca_refused",
                "1 while the CA's files, or those of --pod-ca, hold a replacement that cannot be used.",
                () -> own.isRefused() || others.isRefused() ? 1 : 0);
    }

    void reload() {
        own.reload();
        others.reload();
    }

    @Override
    public void close() {
        own.close();
        others.close();
    }
}
