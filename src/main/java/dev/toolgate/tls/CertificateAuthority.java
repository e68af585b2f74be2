package dev.toolgate.tls;

import com.google.common.base.Preconditions;
import dev.toolgate.net.Host;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.SignatureException;
import java.security.cert.X509Certificate;
import java.security.spec.InvalidKeySpecException;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Signs the certificates that sandboxes see for inspected hosts. */
public final class CertificateAuthority {
    private static final String CERTIFICATE_FILE = "ca.pem";
    private static final String KEY_FILE = "ca-key.pem";
    private static final int KEY_CERT_SIGN = 5;

    private final List<X509Certificate> chain;
    private final PrivateKey key;

    private CertificateAuthority(List<X509Certificate> chain, PrivateKey key) {
        this.chain = chain;
        this.key = key;
    }

    /** The CA in {@code ca.pem} and {@code ca-key.pem}, which are created if both are missing. */
    public static CertificateAuthority openOrCreate(Path stateDir) throws IOException {
        Path certificateFile = stateDir.resolve(CERTIFICATE_FILE);
        Path keyFile = stateDir.resolve(KEY_FILE);
        boolean hasCertificate = Files.exists(certificateFile);
        if (hasCertificate != Files.exists(keyFile)) {
            throw new IOException(
                    stateDir + " holds half a CA: restore " + (hasCertificate ? KEY_FILE : CERTIFICATE_FILE)
                            + ", or remove " + (hasCertificate ? CERTIFICATE_FILE : KEY_FILE)
                            + " to get a new CA, which every sandbox must then be made to trust");
        }
        if (!hasCertificate) {
            // Two CAs of one name in a trust store confuse some clients.
            String suffix =
                    HexFormat.of().toHexDigits(ThreadLocalRandom.current().nextInt());
            ephemeral("Toolgate CA " + suffix).save(stateDir);
        }
        return load(certificateFile, keyFile);
    }

    /** The operator's own CA. If it is an intermediate, its issuers follow it in {@code certificateFile}. */
    public static CertificateAuthority load(Path certificateFile, Path keyFile) throws IOException {
        List<X509Certificate> chain = Pem.certificates(certificateFile);
        X509Certificate certificate = chain.get(0);
        String fault = faultOf(certificate);
        if (fault != null) {
            throw new IOException(
                    certificateFile + " cannot sign: " + certificate.getSubjectX500Principal() + " " + fault);
        }
        PrivateKey key = keyOf(certificate, Pem.privateKey(keyFile))
                .orElseThrow(() ->
                        new IOException(keyFile + " is not the key of the first certificate in " + certificateFile));
        return new CertificateAuthority(chain, key);
    }

    /** This CA, and then each sound one that replaces it in its files. */
    public WatchedFiles<CertificateAuthority> follow(Path certificateFile, Path keyFile) {
        return new WatchedFiles<>("the CA", List.of(certificateFile, keyFile), this, () -> {
            CertificateAuthority next = load(certificateFile, keyFile);
            if (next.expiry().isBefore(Instant.now())) {
                throw new IOException(certificateFile + " holds an issuer that expired at " + next.expiry());
            }
            return next;
        });
    }

    /** As {@link #follow(Path, Path)}, for the files of {@link #openOrCreate}. */
    public WatchedFiles<CertificateAuthority> follow(Path stateDir) {
        return follow(stateDir.resolve(CERTIFICATE_FILE), stateDir.resolve(KEY_FILE));
    }

    /** A new CA that lives in memory only. */
    public static CertificateAuthority ephemeral(String name) {
        try {
            KeyPair keys = Certificates.newKeyPair();
            return new CertificateAuthority(List.of(Certificates.root(name, keys)), keys.getPrivate());
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("cannot create a CA: " + e.getMessage(), e);
        }
    }

    public X509Certificate certificate() {
        return chain.get(0);
    }

    /** When this CA or one of its issuers expires, whichever is first. */
    public Instant expiry() {
        List<Instant> ends = new ArrayList<>();
        for (X509Certificate link : chain) {
            ends.add(link.getNotAfter().toInstant());
            if (link.getSubjectX500Principal().equals(link.getIssuerX500Principal())) {
                break; // whatever follows a root is no issuer
            }
        }
        return Collections.min(ends);
    }

    /** What a client must trust: this CA's certificate, and its issuers' if it has any. */
    public String pem() {
        return chain.stream().map(Pem::encode).collect(Collectors.joining());
    }

    /** A new key, and a certificate for these names and addresses. This takes milliseconds. */
    public Leaf issue(Host... hosts) {
        Preconditions.checkArgument(hosts.length > 0, "a certificate needs a host");
        try {
            KeyPair keys = Certificates.newKeyPair();
            X509Certificate leaf = Certificates.leaf(List.of(hosts), keys.getPublic(), certificate(), key);
            Stream<X509Certificate> intermediates =
                    chain.stream().filter(ca -> !ca.getSubjectX500Principal().equals(ca.getIssuerX500Principal()));
            return new Leaf(
                    keys.getPrivate(),
                    Stream.concat(Stream.of(leaf), intermediates).toList());
        } catch (GeneralSecurityException | IOException e) {
            throw new IllegalStateException("the CA cannot sign for " + hosts[0] + ": " + e, e);
        }
    }

    private static @Nullable String faultOf(X509Certificate certificate) {
        boolean[] usage = certificate.getKeyUsage();
        Instant start = certificate.getNotBefore().toInstant();
        Instant end = certificate.getNotAfter().toInstant();
        String algorithm = certificate.getPublicKey().getAlgorithm();
        if (certificate.getBasicConstraints() < 0) {
            return "is not a CA (it lacks basicConstraints CA:TRUE)";
        }
        if (usage != null && !usage[KEY_CERT_SIGN]) {
            return "is not a CA (its key usage lacks keyCertSign)";
        }
        if (end.isBefore(Instant.now())) {
            return "expired at " + end;
        }
        if (start.isAfter(Instant.now())) {
            return "is not valid until " + start;
        }
        return Set.of("RSA", "EC").contains(algorithm) ? null : "has an " + algorithm + " key; use RSA or EC";
    }

    /** The private key, if it matches the certificate. A test signature checks that. */
    private static Optional<PrivateKey> keyOf(X509Certificate certificate, PKCS8EncodedKeySpec encoded)
            throws IOException {
        try {
            PublicKey publicKey = certificate.getPublicKey();
            PrivateKey key = KeyFactory.getInstance(publicKey.getAlgorithm()).generatePrivate(encoded);
            Signature signature = Signature.getInstance(Certificates.signatureAlgorithm(key));
            signature.initSign(key);
            byte[] proof = signature.sign();
            signature.initVerify(publicKey);
            return signature.verify(proof) ? Optional.of(key) : Optional.empty();
        } catch (InvalidKeySpecException | SignatureException otherKindOfKey) {
            return Optional.empty();
        } catch (GeneralSecurityException e) {
            throw new IOException("the CA's key cannot be used: " + e.getMessage(), e);
        }
    }

    /** Writes both files in full before renaming either, and never overwrites an existing file. */
    private void save(Path stateDir) throws IOException {
        Files.createDirectories(stateDir);
        Path keyDraft = Files.createTempFile(stateDir, KEY_FILE, ".tmp");
        Path certificateDraft = Files.createTempFile(stateDir, CERTIFICATE_FILE, ".tmp");
        try {
            // Temporary files are readable only by their owner. That suits the key, but sandboxes must read the
            // certificate.
            Files.writeString(keyDraft, Pem.encode(key), StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            Files.writeString(certificateDraft, pem(), StandardOpenOption.WRITE, StandardOpenOption.SYNC);
            certificateDraft.toFile().setReadable(true, false);
            Files.move(keyDraft, stateDir.resolve(KEY_FILE));
            Files.move(certificateDraft, stateDir.resolve(CERTIFICATE_FILE));
        } finally {
            Files.deleteIfExists(keyDraft);
            Files.deleteIfExists(certificateDraft);
        }
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof CertificateAuthority that && chain.equals(that.chain);
    }

    @Override
    public int hashCode() {
        return chain.hashCode();
    }
}
