package dev.toolgate.source.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import dev.toolgate.manifest.Kind;
import dev.toolgate.stage.Stage;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.WatchEvent;
import io.fabric8.kubernetes.client.KubernetesClientException;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Against a front proxy that serves a few fixed documents under a path prefix, and 404 for the rest. */
class ApiServerTest {
    private static final String GROUP = "/apis/agents.kruise.io/v1alpha1";
    private static final Query PROFILES = new Query(Kind.SECURITY_PROFILE, "", "");

    @TempDir
    Path folder;

    private final Map<String, String> documents = new ConcurrentHashMap<>();
    private volatile String token = "one";
    private HttpServer proxy;

    @BeforeEach
    void start() throws IOException {
        documents.put(
                "/api/v1/pods", "{\"kind\": \"PodList\", \"metadata\": {\"resourceVersion\": \"1\"}, \"items\": []}");
        proxy = HttpServer.create(new InetSocketAddress(Stage.LOOPBACK, 0), 0);
        proxy.createContext("/cluster", exchange -> {
            String document = documents.get(exchange.getRequestURI().getPath().substring("/cluster".length()));
            boolean known =
                    ("Bearer " + token).equals(exchange.getRequestHeaders().getFirst("Authorization"));
            exchange.sendResponseHeaders(!known ? 401 : document == null ? 404 : 200, 0);
            exchange.getResponseBody().write((known && document != null ? document : "no").getBytes(UTF_8));
            exchange.close();
        });
        proxy.start();
    }

    @AfterEach
    void stop() {
        proxy.stop(0);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            /none | {} | false
            /apis | {} | false
            /apis | <html> | false
            /apis | {"kind": "APIGroupList", "groups": [{"versions": [{"groupVersion": "agents.kruise.io/v1alpha1"}]}]} | false
            /apis | {"kind": "APIGroupList", "groups": [{"versions": [{"groupVersion": "apps/v1"}]}]} | true
            GROUP | {} | false
            GROUP | {"kind": "APIResourceList", "resources": [{"name": "securityprofiles"}]} | false
            GROUP | {"kind": "APIResourceList", "resources": [{"name": "sandboxes"}]} | true
            """)
    void onlyDiscoveryDropsAKind(String path, String document, boolean missing) throws IOException {
        documents.put(path.replace("GROUP", GROUP), document);
        try (ApiServer api = ApiServer.of(mount("a", "token: one"))) {
            Throwable failure = catchThrowable(() -> api.list(PROFILES, object -> {}));
            assertThat(ApiServer.code(failure)).isEqualTo(404);
            assertThat(api.isCrdMissing(PROFILES.kind(), failure)).isEqualTo(missing);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"{}", "{\"kind\": \"Status\", \"metadata\": {}}", "<html>"})
    void aPageThatIsNoListDoesNotEmptyAKind(String page) throws IOException {
        documents.put(GROUP + "/securityprofiles", page);
        try (ApiServer api = ApiServer.of(mount("a", "token: one"));
                var informer = api.informer(PROFILES).exceptionHandler((started, cause) -> false)) {
            assertThatThrownBy(() -> api.list(PROFILES, object -> {})).isInstanceOf(KubernetesClientException.class);
            assertThatThrownBy(() -> informer.start().toCompletableFuture().join())
                    .isNotNull();
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"token: %s", "tokenFile: token", "tokenFile: token, token: stale"})
    void aRotatedTokenIsUsed(String user) throws IOException {
        try (ApiServer api = ApiServer.of(mount("a", user.formatted(token)))) {
            api.ping();
            token = "two";
            assertThat(ApiServer.code(catchThrowable(api::ping))).isEqualTo(401);

            mount("b", user.formatted(token));
            api.ping();
        }
    }

    @Test
    void aTokenFileThatIsMissingAtTheStartIsAnError() {
        assertThatThrownBy(() -> ApiServer.of(mount("a", "tokenFile: absent"))).hasMessageContaining("absent");
    }

    @ParameterizedTest
    @EnumSource
    void noEventNeedsATypedModel(Kind kind) throws IOException {
        try (ApiServer api = ApiServer.of(mount("a", "token: one"))) {
            String event =
                    "{\"object\": {\"apiVersion\": \"%s\", \"kind\": \"%s\"}}".formatted(kind.apiVersion(), kind);
            assertThat(api.client()
                            .getKubernetesSerialization()
                            .unmarshal(event, WatchEvent.class)
                            .getObject())
                    .isInstanceOf(GenericKubernetesResource.class);
        }
    }

    /** Writes a kubeconfig and a token as the kubelet writes a Secret. */
    private Path mount(String version, String user) throws IOException {
        Path files = Files.createDirectory(folder.resolve(".." + version));
        Files.writeString(files.resolve("token"), token + "\n");
        Files.writeString(
                files.resolve("config"), """
                current-context: a
                contexts: [{name: a, context: {cluster: a, user: a}}]
                clusters: [{name: a, cluster: {server: "http://127.0.0.1:%d/cluster"}}]
                users: [{name: a, user: {%s}}]
                """.formatted(proxy.getAddress().getPort(), user));
        Files.move(Files.createSymbolicLink(folder.resolve("..new"), files), folder.resolve("..data"), ATOMIC_MOVE);
        for (String name : List.of("config", "token")) {
            if (!Files.isSymbolicLink(folder.resolve(name))) {
                Files.createSymbolicLink(folder.resolve(name), Path.of("..data", name));
            }
        }
        return folder.resolve("config");
    }
}
