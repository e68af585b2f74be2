package dev.toolgate.stage;

import jakarta.servlet.Servlet;
import java.io.IOException;
import java.security.KeyStore;
import java.security.cert.X509Certificate;
import org.apache.catalina.Context;
import org.apache.catalina.LifecycleException;
import org.apache.catalina.connector.Connector;
import org.apache.catalina.startup.Tomcat;
import org.apache.coyote.http2.Http2Protocol;
import org.apache.tomcat.util.net.SSLHostConfig;
import org.apache.tomcat.util.net.SSLHostConfigCertificate;

/** Tomcat as an origin on loopback, with TLS and both versions of HTTP. */
public final class Servlets {
    private static final java.util.logging.Logger QUIET = java.util.logging.Logger.getLogger("org.apache");

    private Servlets() {}

    /** Serves until the test ends, and returns the port. */
    public static int serve(Stage stage, Servlet servlet) throws Exception {
        QUIET.setLevel(java.util.logging.Level.SEVERE);
        Tomcat tomcat = new Tomcat();
        tomcat.setBaseDir(stage.folder().resolve("tomcat").toString());
        tomcat.setConnector(connector());
        Context context = tomcat.addContext("", null);
        Tomcat.addServlet(context, "origin", servlet).setAsyncSupported(true);
        context.addServletMapping("/*", "origin");
        tomcat.start();
        stage.keep(() -> {
            try {
                tomcat.stop();
                tomcat.destroy();
            } catch (LifecycleException e) {
                throw new IOException(e);
            } finally {
                // Tomcat leaves this behind, and the next one would make the folder again.
                System.clearProperty("catalina.home");
            }
        });
        return tomcat.getConnector().getLocalPort();
    }

    private static Connector connector() throws Exception {
        KeyStore keys = KeyStore.getInstance("PKCS12");
        keys.load(null, null);
        keys.setKeyEntry(
                "tomcat",
                Stage.ORIGIN_LEAF.key(),
                "changeit".toCharArray(),
                Stage.ORIGIN_LEAF.chain().toArray(X509Certificate[]::new));
        SSLHostConfig tls = new SSLHostConfig();
        SSLHostConfigCertificate certificate =
                new SSLHostConfigCertificate(tls, SSLHostConfigCertificate.Type.UNDEFINED);
        certificate.setCertificateKeystore(keys);
        tls.addCertificate(certificate);
        Connector connector = new Connector();
        connector.setPort(0);
        connector.setProperty("address", "127.0.0.1");
        connector.setProperty("SSLEnabled", "true");
        connector.setSecure(true);
        connector.setScheme("https");
        connector.addSslHostConfig(tls);
        connector.addUpgradeProtocol(new Http2Protocol());
        return connector;
    }
}
