package dev.toolgate.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.toolgate.net.Host;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.Date;
import java.util.HexFormat;
import org.bouncycastle.asn1.ASN1Encodable;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.sec.ECPrivateKey;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.AuthorityKeyIdentifier;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.SubjectKeyIdentifier;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509ExtensionUtils;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CertificateAuthorityTest {
    private static final Host HOST = Host.parse("mcp.example.com");
    private static final byte[] KEY_ID = {1, 2, 3};

    @TempDir
    Path folder;

    @Test
    void theCaIsCreatedOnceAndThenKept() throws IOException {
        Path state = folder.resolve("new/state");
        CertificateAuthority first = CertificateAuthority.openOrCreate(state);
        assertThat(CertificateAuthority.openOrCreate(state).certificate()).isEqualTo(first.certificate());
        assertThat(state.resolve("ca.pem")).hasContent(first.pem());
        assertThat(state.toFile().list()).containsExactlyInAnyOrder("ca.pem", "ca-key.pem");
    }

    @Test
    @DisabledOnOs(OS.WINDOWS)
    void onlyTheOwnerReadsTheKey() throws IOException {
        CertificateAuthority.openOrCreate(folder);
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(folder.resolve("ca-key.pem"))))
                .isEqualTo("rw-------");
        assertThat(Files.getPosixFilePermissions(folder.resolve("ca.pem"))).contains(PosixFilePermission.OTHERS_READ);
    }

    @ParameterizedTest
    @CsvSource({"ca.pem, ca-key.pem", "ca-key.pem, ca.pem"})
    void halfAPairIsAnErrorAndIsLeftAlone(String present, String missing) throws IOException {
        Path half = Files.writeString(folder.resolve(present), "precious");
        assertThatThrownBy(() -> CertificateAuthority.openOrCreate(folder)).hasMessageContaining("restore " + missing);
        assertThat(half).hasContent("precious");
    }

    @ParameterizedTest
    @CsvSource({"RSA, PRIVATE KEY", "RSA, RSA PRIVATE KEY", "EC, PRIVATE KEY", "EC, EC PRIVATE KEY"})
    void theOperatorsKeyMayBeInAnyCommonFormat(String algorithm, String type) throws Exception {
        KeyPair keys = keys(algorithm);
        PrivateKeyInfo info = PrivateKeyInfo.getInstance(keys.getPrivate().getEncoded());
        ASN1Encodable key = switch (type) {
            case "RSA PRIVATE KEY" -> info.parsePrivateKey();
            case "EC PRIVATE KEY" ->
                new ECPrivateKey(
                        384,
                        ECPrivateKey.getInstance(info.parsePrivateKey()).getKey(),
                        info.getPrivateKeyAlgorithm().getParameters());
            default -> info;
        };
        Leaf leaf = load(root(keys, true, 30), pem(type, key.toASN1Primitive().getEncoded()))
                .issue(HOST);
        assertThat(leaf.chain()).hasSize(1);
        leaf.chain().get(0).verify(keys.getPublic());
    }

    @Test
    void oneFileSavedOnWindowsMayHoldBoth() throws Exception {
        KeyPair keys = keys("EC");
        String both =
                "\uFEFF" + (root(keys, true, 30) + "# 注释\n" + Pem.encode(keys.getPrivate())).replace("\n", "\r\n");
        assertThat(load(both, both).certificate().getPublicKey()).isEqualTo(keys.getPublic());
    }

    @Test
    void aLeafOfAnIntermediateCarriesItNamesItsKeyIdAndEndsWithIt() throws Exception {
        KeyPair rootKeys = keys("EC");
        KeyPair keys = keys("EC");
        X509Certificate intermediate = certificate("CN=team", keys, rootKeys, true, 2);
        Leaf leaf = load(Pem.encode(intermediate) + root(rootKeys, true, 30), Pem.encode(keys.getPrivate()))
                .issue(HOST);

        X509Certificate own = leaf.chain().get(0);
        byte[] issuerId = own.getExtensionValue(Extension.authorityKeyIdentifier.getId());
        assertThat(leaf.chain()).containsExactly(own, intermediate);
        assertThat(own.getNotAfter()).isEqualTo(intermediate.getNotAfter());
        assertThat(AuthorityKeyIdentifier.getInstance(JcaX509ExtensionUtils.parseExtensionValue(issuerId))
                        .getKeyIdentifierOctets())
                .isEqualTo(KEY_ID);
    }

    @Test
    void aCaThatCannotSignIsRefusedWithTheCause() throws Exception {
        KeyPair keys = keys("EC");
        String good = root(keys, true, 30);
        String key = Pem.encode(keys.getPrivate());
        assertRefused(root(keys, false, 30), key, "is not a CA");
        assertRefused(root(keys, true, -1), key, "expired at");
        assertRefused(good, Pem.encode(keys("EC").getPrivate()), "is not the key of");
        assertRefused(good, Pem.encode(keys("RSA").getPrivate()), "is not the key of");
        assertRefused(
                good,
                key.replaceFirst("-\n", "-\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,00\n\n")
                        .replace("PRIVATE", "EC PRIVATE"),
                "is encrypted");
        assertRefused(
                good,
                pem("ENCRYPTED PRIVATE KEY", HexFormat.of().parseHex("300a300506032a0304040100")),
                "is encrypted");
        assertRefused(good, good, "holds no PEM private key");
        assertRefused(key, key, "holds no PEM certificate");
        assertRefused(good.replaceFirst("\nM", "\n*"), key, "damaged certificate");
        assertRefused(good, key.replaceFirst("\nM", "\n*"), "not a readable PEM key");
    }

    private void assertRefused(String certificate, String key, String cause) {
        assertThatThrownBy(() -> load(certificate, key))
                .isInstanceOf(IOException.class)
                .hasMessageContainingAll(folder.toString(), cause);
    }

    private CertificateAuthority load(String certificate, String key) throws IOException {
        return CertificateAuthority.load(
                Files.writeString(folder.resolve("tls.crt"), certificate),
                Files.writeString(folder.resolve("tls.key"), key));
    }

    private static KeyPair keys(String algorithm) throws GeneralSecurityException {
        KeyPairGenerator generator = KeyPairGenerator.getInstance(algorithm);
        generator.initialize(algorithm.equals("RSA") ? 2048 : 384);
        return generator.generateKeyPair();
    }

    private static String root(KeyPair keys, boolean ca, int days) throws Exception {
        return Pem.encode(certificate("CN=root", keys, keys, ca, days));
    }

    private static X509Certificate certificate(String name, KeyPair keys, KeyPair signer, boolean ca, int days)
            throws Exception {
        Date end = Date.from(Instant.now().plus(Duration.ofDays(days)));
        return new JcaX509CertificateConverter()
                .getCertificate(new JcaX509v3CertificateBuilder(
                                new X500Name("CN=root"),
                                BigInteger.ONE,
                                Date.from(Instant.EPOCH),
                                end,
                                new X500Name(name),
                                keys.getPublic())
                        .addExtension(Extension.basicConstraints, true, new BasicConstraints(ca))
                        .addExtension(Extension.subjectKeyIdentifier, false, new SubjectKeyIdentifier(KEY_ID))
                        .build(new JcaContentSignerBuilder(Certificates.signatureAlgorithm(signer.getPrivate()))
                                .build(signer.getPrivate())));
    }

    private static String pem(String type, byte[] der) {
        return "-----BEGIN %s-----\n%s\n-----END %1$s-----\n"
                .formatted(type, Base64.getMimeEncoder().encodeToString(der));
    }
}
