package dev.toolgate.tls;

import com.google.common.base.Splitter;
import java.io.File;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The CAs that the system trusts, found as OpenSSL finds them. */
public final class SystemCas {
    private static final Logger LOG = LoggerFactory.getLogger(SystemCas.class);

    /** Debian and Alpine, Fedora, SUSE, and macOS. */
    public static final List<String> BUNDLES = List.of(
            "/etc/ssl/certs/ca-certificates.crt",
            "/etc/pki/tls/certs/ca-bundle.crt",
            "/etc/ssl/ca-bundle.pem",
            "/etc/ssl/cert.pem");

    /** OpenSSL looks a CA up under a hash of its name, so other files in the folder are not trusted. */
    private static final String HASHED = "[0-9a-f]".repeat(8) + ".[0-9]*";

    private SystemCas() {}

    public static Optional<Path> bundle() {
        return BUNDLES.stream().map(Path::of).filter(Files::exists).findFirst();
    }

    /** What cannot be read is left out with a warning, as the origins in use may not need it. */
    static List<X509Certificate> read(Map<String, String> environment) {
        List<Path> files = new ArrayList<>();
        String named = environment.getOrDefault("SSL_CERT_FILE", "");
        (named.isEmpty() ? bundle() : Optional.of(Path.of(named))).ifPresent(files::add);
        for (String folder : Splitter.on(File.pathSeparator)
                .omitEmptyStrings()
                .split(environment.getOrDefault("SSL_CERT_DIR", ""))) {
            try (DirectoryStream<Path> hashed = Files.newDirectoryStream(Path.of(folder), HASHED)) {
                hashed.forEach(files::add);
            } catch (IOException e) {
                LOG.warn("not trusting the CAs in {}, which SSL_CERT_DIR names: it cannot be listed", folder);
            }
        }
        List<X509Certificate> cas = new ArrayList<>();
        for (Path file : files) {
            try {
                cas.addAll(Pem.certificates(file));
            } catch (IOException e) {
                LOG.warn("not trusting some of the system's CAs: {}", e.getMessage());
            }
        }
        return cas;
    }
}
