package dev.toolgate.tls;

import com.google.common.base.Suppliers;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** Builds trust stores from certificates, and checks servers' chains against them. */
public final class Trust {
    /** The variables by which programs are told of a file of CAs. */
    public static final List<String> BUNDLE_VARIABLES = List.of(
            "SSL_CERT_FILE", // OpenSSL, Python's ssl, httpx, Go
            "CURL_CA_BUNDLE",
            "GIT_SSL_CAINFO",
            "REQUESTS_CA_BUNDLE",
            "PIP_CERT",
            "AWS_CA_BUNDLE",
            "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
            "NODE_EXTRA_CA_CERTS");

    /** Read once. {@link #export} does that before a sandbox starts, which could otherwise edit the files. */
    private static final Supplier<List<X509Certificate>> SYSTEM =
            Suppliers.memoize(() -> SystemCas.read(System.getenv()));

    private Trust() {}

    /** For clients built on the JDK: trusts the certificates in one PEM file and nothing else. */
    public static SSLContext clientContext(Path caFile) throws IOException {
        try {
            return clientContext(in(Pem.certificates(caFile)));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot trust " + caFile + ": " + e.getMessage(), e);
        }
    }

    /** For clients built on the JDK: trusts what the system and the JDK trust. */
    public static SSLContext systemClientContext() throws IOException {
        try {
            return clientContext(inSystemAnd(List.of()));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot read the system's trusted certificates: " + e.getMessage(), e);
        }
    }

    private static SSLContext clientContext(TrustManagerFactory trust) throws GeneralSecurityException {
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, trust.getTrustManagers(), null);
        return context;
    }

    /** Writes what the system trusts, with {@code ca} and those in {@code extraCaFiles}, in PEM and for a JVM. */
    public static void export(X509Certificate ca, List<Path> extraCaFiles, Path pemFile, Path keyStoreFile)
            throws IOException {
        List<X509Certificate> extra = new ArrayList<>(List.of(ca));
        for (Path file : extraCaFiles) {
            extra.addAll(Pem.certificates(file));
        }
        try (OutputStream out = new BufferedOutputStream(Files.newOutputStream(keyStoreFile))) {
            List<X509Certificate> anchors = systemAnd(extra);
            Files.writeString(pemFile, anchors.stream().map(Pem::encode).collect(Collectors.joining()));
            store(anchors).store(out, new char[0]);
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot export the trusted certificates: " + e.getMessage(), e);
        }
    }

    /** The certificates in those files, and nothing else that they hold. */
    public static String pem(Iterable<Path> files) throws IOException {
        StringBuilder pem = new StringBuilder();
        for (Path file : files) {
            Pem.certificates(file).forEach(certificate -> pem.append(Pem.encode(certificate)));
        }
        return pem.toString();
    }

    /** Whether a client that trusts only the certificates in that PEM file accepts a server's chain. */
    public static boolean accepts(Path caFile, List<X509Certificate> chain) throws IOException {
        try {
            verify(in(Pem.certificates(caFile)), chain);
            return true;
        } catch (GeneralSecurityException e) {
            return false;
        }
    }

    /** Whether this JVM's own trust store accepts a server's chain. */
    public static boolean jvmAccepts(List<X509Certificate> chain) {
        try {
            verify(factory(null), chain);
            return true;
        } catch (GeneralSecurityException | RuntimeException e) { // An empty store throws the latter.
            return false;
        }
    }

    private static void verify(TrustManagerFactory trust, List<X509Certificate> chain) throws GeneralSecurityException {
        // TLS 1.3 cipher suites name no key exchange, and the JDK then passes UNKNOWN as the authType.
        ((X509TrustManager) trust.getTrustManagers()[0])
                .checkServerTrusted(chain.toArray(X509Certificate[]::new), "UNKNOWN");
    }

    static TrustManagerFactory inSystemAnd(List<X509Certificate> extra) throws GeneralSecurityException, IOException {
        return in(systemAnd(extra));
    }

    private static List<X509Certificate> systemAnd(List<X509Certificate> extra) throws GeneralSecurityException {
        Set<X509Certificate> anchors = new LinkedHashSet<>(extra);
        anchors.addAll(SYSTEM.get());
        for (TrustManager manager : factory(null).getTrustManagers()) {
            if (manager instanceof X509TrustManager jdk) {
                Collections.addAll(anchors, jdk.getAcceptedIssuers());
            }
        }
        return List.copyOf(anchors);
    }

    static TrustManagerFactory in(List<X509Certificate> anchors) throws GeneralSecurityException, IOException {
        return factory(store(anchors));
    }

    private static KeyStore store(List<X509Certificate> anchors) throws GeneralSecurityException, IOException {
        // Unlike PKCS #12, JKS lets its certificates be read without a password.
        KeyStore store = KeyStore.getInstance("JKS");
        store.load(null, null);
        for (int i = 0; i < anchors.size(); i++) {
            store.setCertificateEntry(Integer.toString(i), anchors.get(i));
        }
        return store;
    }

    private static TrustManagerFactory factory(@Nullable KeyStore store) throws GeneralSecurityException {
        TrustManagerFactory factory = TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
        factory.init(store);
        return factory;
    }
}
