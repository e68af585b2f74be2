package dev.toolgate.tls;

import dev.toolgate.net.Host;
import java.io.IOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.SecureRandom;
import java.security.cert.X509Certificate;
import java.security.spec.ECGenParameterSpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Date;
import java.util.List;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.X500NameBuilder;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.jspecify.annotations.Nullable;

/** Builds certificates with the extensions that strict verifiers, such as Python 3.13's, insist on. */
final class Certificates {
    static final Duration LEAF_LIFETIME = Duration.ofDays(7);
    static final Duration RENEWAL = LEAF_LIFETIME.dividedBy(2);
    private static final Duration ROOT_LIFETIME = Duration.ofDays(3650);
    // A sandbox resumed from a snapshot may have a clock that runs behind.
    private static final Duration BACKDATING = Duration.ofDays(1);
    private static final int MAX_COMMON_NAME = 64;
    private static final SecureRandom RANDOM = new SecureRandom();

    private Certificates() {}

    static KeyPair newKeyPair() throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
        generator.initialize(new ECGenParameterSpec("secp256r1"));
        return generator.generateKeyPair();
    }

    static X509Certificate root(String name, KeyPair keys) throws GeneralSecurityException, IOException {
        X500Name subject = subject(name);
        Instant end = Instant.now().plus(ROOT_LIFETIME);
        return sign(
                builder(subject, subject, keys.getPublic(), end)
                        .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                        .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign | KeyUsage.cRLSign)),
                keys.getPrivate());
    }

    static X509Certificate leaf(List<Host> hosts, PublicKey key, X509Certificate issuer, PrivateKey issuerKey)
            throws GeneralSecurityException, IOException {
        issuer.checkValidity();
        X500Name issuerName =
                X500Name.getInstance(issuer.getSubjectX500Principal().getEncoded());
        Instant end = Collections.min(
                List.of(Instant.now().plus(LEAF_LIFETIME), issuer.getNotAfter().toInstant()));
        GeneralName[] names = hosts.stream()
                .map(host ->
                        new GeneralName(host.isAddress() ? GeneralName.iPAddress : GeneralName.dNSName, host.text()))
                .toArray(GeneralName[]::new);
        return sign(
                builder(
                                issuerName,
                                subject(
                                        hosts.get(0).isAddress()
                                                ? null
                                                : hosts.get(0).text()),
                                key,
                                end)
                        .addExtension(Extension.basicConstraints, true, new BasicConstraints(false))
                        .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.digitalSignature))
                        .addExtension(
                                Extension.extendedKeyUsage, false, new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth))
                        .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(names))
                        .addExtension(Extension.authorityKeyIdentifier, false, keyIdOf(issuer)),
                issuerKey);
    }

    static String signatureAlgorithm(PrivateKey key) {
        return key.getAlgorithm().equals("RSA") ? "SHA256withRSA" : "SHA256withECDSA";
    }

    /** A common name is only for people to read, so one that does not fit is left out. */
    private static X500Name subject(@Nullable String commonName) {
        X500NameBuilder name = new X500NameBuilder().addRDN(BCStyle.O, "Toolgate");
        if (commonName != null && commonName.length() <= MAX_COMMON_NAME) {
            name.addRDN(BCStyle.CN, commonName);
        }
        return name.build();
    }

    /** Verifiers look the issuer up by the id that it declares, however that was computed. */
    private static AuthorityKeyIdentifier keyIdOf(X509Certificate issuer) throws GeneralSecurityException, IOException {
        byte[] declared = issuer.getExtensionValue(Extension.subjectKeyIdentifier.getId());
        SubjectKeyIdentifier id = declared == null
                ? new JcaX509ExtensionUtils().createSubjectKeyIdentifier(issuer.getPublicKey())
                : SubjectKeyIdentifier.getInstance(JcaX509ExtensionUtils.parseExtensionValue(declared));
        return new AuthorityKeyIdentifier(id.getKeyIdentifier());
    }

    private static X509v3CertificateBuilder builder(X500Name issuer, X500Name subject, PublicKey key, Instant end)
            throws GeneralSecurityException, IOException {
        BigInteger serial = new BigInteger(126, RANDOM).setBit(126);
        Date start = Date.from(Instant.now().minus(BACKDATING));
        return new JcaX509v3CertificateBuilder(issuer, serial, start, Date.from(end), subject, key)
                .addExtension(
                        Extension.subjectKeyIdentifier,
                        false,
                        new JcaX509ExtensionUtils().createSubjectKeyIdentifier(key));
    }

    private static X509Certificate sign(X509v3CertificateBuilder builder, PrivateKey key)
            throws GeneralSecurityException {
        try {
            return new JcaX509CertificateConverter()
                    .getCertificate(builder.build(new JcaContentSignerBuilder(signatureAlgorithm(key)).build(key)));
        } catch (OperatorCreationException e) {
            throw new GeneralSecurityException(e);
        }
    }
}
