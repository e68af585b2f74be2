package dev.toolgate.measure;

import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Writes to a test cluster over open connections, as kubectl is too slow to start for each write. */
final class ApiServer {
    private final String url;
    private final String token;
    private final HttpClient client;

    ApiServer(Path kubeconfig) throws Exception {
        JsonNode config = JsonMapper.shared().valueToTree(new Yaml().<Object>load(Files.readString(kubeconfig)));
        url = config.at("/clusters/0/cluster/server").asString();
        token = config.at("/users/0/user/token").asString();
        KeyStore trusted = KeyStore.getInstance("PKCS12");
        trusted.load(null, null);
        Path pem =
                Path.of(config.at("/clusters/0/cluster/certificate-authority").asString());
        try (InputStream in = Files.newInputStream(pem)) {
            for (Certificate certificate :
                    CertificateFactory.getInstance("X.509").generateCertificates(in)) {
                trusted.setCertificateEntry("ca" + trusted.size(), certificate);
            }
        }
        TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
        trust.init(trusted);
        SSLContext tls = SSLContext.getInstance("TLS");
        tls.init(null, trust.getTrustManagers(), null);
        client = HttpClient.newBuilder()
                .sslContext(tls)
                .version(HttpClient.Version.HTTP_1_1)
                .build();
    }

    void create(String path, String json) throws IOException, InterruptedException {
        send("POST", path, "application/json", json);
    }

    void merge(String path, String json) throws IOException, InterruptedException {
        send("PATCH", path, "application/merge-patch+json", json);
    }

    private void send(String method, String path, String type, String json) throws IOException, InterruptedException {
        HttpRequest request = HttpRequest.newBuilder(URI.create(url + path))
                .header("Authorization", "Bearer " + token)
                .header("Content-Type", type)
                .method(method, HttpRequest.BodyPublishers.ofString(json))
                .build();
        HttpResponse<String> reply = client.send(request, HttpResponse.BodyHandlers.ofString());
        if (reply.statusCode() / 100 != 2) {
            throw new IOException(method + " " + path + ": " + reply.body());
        }
    }
}
