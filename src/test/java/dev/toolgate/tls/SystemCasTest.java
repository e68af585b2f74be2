package dev.toolgate.tls;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SystemCasTest {
    private final CertificateAuthority company = CertificateAuthority.ephemeral("company");

    @TempDir
    Path folder;

    @Test
    void theSystemsBundleIsReadUnlessAnotherIsNamed() throws Exception {
        Path named = Files.writeString(folder.resolve("bundle.pem"), company.pem());
        Optional<Path> bundle = SystemCas.bundle();

        assertThat(SystemCas.read(Map.of("SSL_CERT_FILE", named.toString()))).containsExactly(company.certificate());
        assertThat(SystemCas.read(Map.of())).isEqualTo(bundle.isEmpty() ? List.of() : Pem.certificates(bundle.get()));
    }

    @Test
    void ofAFolderOnlyTheHashedNamesCount() throws Exception {
        CertificateAuthority unlisted = CertificateAuthority.ephemeral("unlisted");
        Files.writeString(folder.resolve("0a1b2c3d.0"), company.pem());
        Files.writeString(folder.resolve("unlisted.pem"), unlisted.pem());

        assertThat(SystemCas.read(Map.of("SSL_CERT_DIR", folder.toString())))
                .contains(company.certificate())
                .doesNotContain(unlisted.certificate());
    }
}
