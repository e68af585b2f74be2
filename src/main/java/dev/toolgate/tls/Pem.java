package dev.toolgate.tls;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.cert.CertificateEncodingException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.openssl.PEMEncryptedKeyPair;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.pkcs.PKCS8EncryptedPrivateKeyInfo;
import org.bouncycastle.util.io.pem.PemObject;
import org.jspecify.annotations.Nullable;

/** Certificates and keys to and from PEM. Every error names its file. */
final class Pem {
    private static final Base64.Encoder LINES = Base64.getMimeEncoder(64, new byte[] {'\n'});

    private Pem() {}

    /** Every certificate in the file, of which there must be at least one. */
    static List<X509Certificate> certificates(Path file) throws IOException {
        List<X509Certificate> certificates = new ArrayList<>();
        PEMParser parser = parser(file);
        try {
            CertificateFactory factory = CertificateFactory.getInstance("X.509");
            for (PemObject block = parser.readPemObject(); block != null; block = parser.readPemObject()) {
                if (block.getType().equals(PEMParser.TYPE_CERTIFICATE)) {
                    certificates.add((X509Certificate)
                            factory.generateCertificate(new ByteArrayInputStream(block.getContent())));
                }
            }
        } catch (IOException | CertificateException | IllegalStateException e) {
            throw new IOException(file + " holds a damaged certificate: " + e.getMessage(), e);
        }
        if (certificates.isEmpty()) {
            throw new IOException(file + " holds no PEM certificate (-----BEGIN CERTIFICATE-----)");
        }
        return List.copyOf(certificates);
    }

    /** The first private key in the file, be it PKCS#8, PKCS#1 or SEC1. */
    static PKCS8EncodedKeySpec privateKey(Path file) throws IOException {
        PEMParser parser = parser(file);
        for (Object block = next(parser, file); block != null; block = next(parser, file)) {
            if (block instanceof PrivateKeyInfo key) {
                return new PKCS8EncodedKeySpec(key.getEncoded());
            }
            if (block instanceof PEMKeyPair pair) {
                return new PKCS8EncodedKeySpec(pair.getPrivateKeyInfo().getEncoded());
            }
            if (block instanceof PEMEncryptedKeyPair || block instanceof PKCS8EncryptedPrivateKeyInfo) {
                throw new IOException(file + " is encrypted; `openssl pkey` writes a copy without the passphrase");
            }
        }
        throw new IOException(file + " holds no PEM private key (-----BEGIN PRIVATE KEY-----)");
    }

    /** The key in the file, which must be of the certificate's kind. */
    static PrivateKey keyOf(X509Certificate certificate, Path file) throws IOException {
        try {
            return KeyFactory.getInstance(certificate.getPublicKey().getAlgorithm())
                    .generatePrivate(privateKey(file));
        } catch (GeneralSecurityException e) {
            throw new IOException("cannot use " + file + ": " + e.getMessage(), e);
        }
    }

    static String encode(X509Certificate certificate) {
        try {
            return encode(PEMParser.TYPE_CERTIFICATE, certificate.getEncoded());
        } catch (CertificateEncodingException e) {
            throw new IllegalStateException(e);
        }
    }

    static String encode(PrivateKey key) {
        return encode(PEMParser.TYPE_PRIVATE_KEY, key.getEncoded());
    }

    private static String encode(String type, byte[] der) {
        return "-----BEGIN " + type + "-----\n" + LINES.encodeToString(der) + "\n-----END " + type + "-----\n";
    }

    private static @Nullable Object next(PEMParser parser, Path file) throws IOException {
        try {
            return parser.readObject();
        } catch (IOException | IllegalStateException e) {
            throw new IOException(file + " is not a readable PEM key: " + e.getMessage(), e);
        }
    }

    private static PEMParser parser(Path file) throws IOException {
        // FileInputStream's errors, unlike those of Files, give both the path and the cause in words.
        try (InputStream in = new FileInputStream(file.toFile())) {
            // A bundle joined from several files may have a byte-order mark ahead of each certificate.
            return new PEMParser(new StringReader(new String(in.readAllBytes(), UTF_8).replace("\uFEFF", "")));
        }
    }
}
