package dev.toolgate.load;

import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import javax.net.ssl.SSLContext;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Writes to a test cluster over open connections, as kubectl is too slow to start for each write. */
final class ApiServerClient {
    private final String url;
    private final String token;
    private final HttpClient client;

    ApiServerClient(Path kubeconfig) throws Exception {
        JsonNode config = JsonMapper.shared().valueToTree(new Yaml().<Object>load(Files.readString(kubeconfig)));
        url = config.at("/clusters/0/cluster/server").asString();
        token = config.at("/users/0/user/token").asString();
        File ca =
                new File(config.at("/clusters/0/cluster/certificate-authority").asString());
        SSLContext tls = ((JdkSslContext) SslContextBuilder.forClient()
                        .sslProvider(SslProvider.JDK)
                        .trustManager(ca)
                        .build())
                .context();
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
