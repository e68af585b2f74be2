package dev.toolgate.tls;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509ExtendedTrustManager;
import org.bouncycastle.asn1.x500.RDN;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x500.style.BCStyle;
import org.bouncycastle.asn1.x509.GeneralName;

/**
 * The JDK's check of an origin's certificate. The JDK refuses to match a name outside RFC 1123, such as one with an
 * underscore. An engine for such a name has the JDK's matching turned off, and the name is matched here.
 */
final class OriginVerifier extends X509ExtendedTrustManager {
    private final X509ExtendedTrustManager jdk;

    OriginVerifier(TrustManagerFactory trust) {
        this.jdk = (X509ExtendedTrustManager) trust.getTrustManagers()[0];
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        jdk.checkServerTrusted(chain, authType, engine);
        String host = engine.getPeerHost();
        if (Strings.isNullOrEmpty(engine.getSSLParameters().getEndpointIdentificationAlgorithm())
                && namesIn(chain[0]).stream().noneMatch(name -> covers(Ascii.toLowerCase(name), host))) {
            throw new CertificateException("No name matching " + host + " found");
        }
    }

    /** A wildcard stands for the whole first label, and for no label right under a top-level domain. */
    private static boolean covers(String name, String host) {
        int dot = host.indexOf('.');
        return name.equals(host) || (dot < host.lastIndexOf('.') && name.equals("*" + host.substring(dot)));
    }

    /** As for curl and the JDK, the last common name counts if there is no DNS name. */
    private static List<String> namesIn(X509Certificate leaf) throws CertificateException {
        Collection<List<?>> alternatives = requireNonNullElse(leaf.getSubjectAlternativeNames(), List.of());
        List<String> names = alternatives.stream()
                .filter(name -> name.get(0).equals(GeneralName.dNSName))
                .map(name -> (String) name.get(1))
                .toList();
        RDN[] common = X500Name.getInstance(leaf.getSubjectX500Principal().getEncoded())
                .getRDNs(BCStyle.CN);
        return names.isEmpty() && common.length > 0 && !common[common.length - 1].isMultiValued()
                ? List.of(common[common.length - 1].getFirst().getValue().toString())
                : names;
    }

    @Override
    public X509Certificate[] getAcceptedIssuers() {
        return jdk.getAcceptedIssuers();
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw new CertificateException("only an origin behind an engine can be checked");
    }

    @Override
    public void checkServerTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw new CertificateException("only an origin behind an engine can be checked");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType) throws CertificateException {
        throw new CertificateException("only an origin behind an engine can be checked");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, Socket socket)
            throws CertificateException {
        throw new CertificateException("only an origin behind an engine can be checked");
    }

    @Override
    public void checkClientTrusted(X509Certificate[] chain, String authType, SSLEngine engine)
            throws CertificateException {
        throw new CertificateException("only an origin behind an engine can be checked");
    }
}
