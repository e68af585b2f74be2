package dev.toolgate.source.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.awaitility.core.ThrowingRunnable;
import tools.jackson.databind.JsonNode;

/** One namespace of a cluster, whose Pods call an origin through a gateway. */
record Tenant(Cluster cluster, String namespace, Stage stage, Origin origin) {
    static Tenant create(Cluster cluster, String namespace, Stage stage) throws Exception {
        cluster.namespace(namespace);
        return new Tenant(cluster, namespace, stage, stage.plainOrigin());
    }

    static void eventually(ThrowingRunnable assertion) {
        await().pollDelay(Duration.ZERO)
                .pollInSameThread()
                .atMost(Duration.ofSeconds(60))
                .untilAsserted(assertion);
    }

    /** Rules that answer every call with the status. */
    static String blocking(int status) {
        return "[{name: closed, match: [{domains: [mcp.example.com]}], actions: {block: {statusCode: " + status
                + "}}}]";
    }

    static String admin(InetSocketAddress listener, String path) throws IOException {
        try (Wire wire = Wire.on(new Socket(listener.getAddress(), listener.getPort()))) {
            return wire.ask("GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n")
                    .text();
        }
    }

    String admin(String path) throws IOException {
        return admin(stage.server().adminAddress(), path);
    }

    void awaitReady() {
        eventually(() -> assertThat(admin("/readyz")).isEqualTo("ready\n"));
    }

    void apply(String kind, String name, String spec) throws Exception {
        cluster.apply(
                "{apiVersion: agents.kruise.io/v1alpha1, kind: %s, metadata: {name: %s, namespace: %s}, spec: {%s}}"
                        .formatted(kind, name, namespace, spec));
    }

    void profile(String name, String labels, String rules) throws Exception {
        apply("SecurityProfile", name, "selector: {matchLabels: {" + labels + "}}, rules: " + rules);
    }

    void secret(String name, String apiKey) throws Exception {
        cluster.apply("{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: %s}, stringData: {apiKey: %s}}"
                .formatted(name, namespace, apiKey));
    }

    void label(String pod, String label) throws Exception {
        cluster.kubectl("label", "--overwrite", "pod", pod, "-n", namespace, label);
    }

    Wire connect(String from) throws IOException {
        return stage.proxyFrom(Addresses.parse(from));
    }

    String request() {
        return "GET http://%s:%d/ HTTP/1.1\r\nHost: %1$s:%2$d\r\n\r\n".formatted(Stage.MCP, origin.port());
    }

    /** The status of one call. It reached the origin if, and only if, that is 200. */
    int call(Wire wire) throws IOException {
        int before = origin.requests().size();
        int status = wire.ask(request()).status();
        if (origin.requests().size() - before != (status == 200 ? 1 : 0)) {
            throw new IllegalStateException("the origin disagrees with a " + status);
        }
        return status;
    }

    int call(String from) throws IOException {
        try (Wire wire = connect(from)) {
            return call(wire);
        }
    }

    void awaitAnswer(String from, int status) {
        eventually(() -> assertThat(call(from)).isEqualTo(status));
    }

    /** Waits for a condition of the newest generation, written as {@code Programmed=True Programmed}, and returns its message. */
    String awaitCondition(String kind, String name, String wanted) {
        List<String> message = new ArrayList<>();
        eventually(() -> {
            JsonNode object = cluster.get(namespace, kind, name);
            object.at("/status/conditions")
                    .valueStream()
                    .filter(entry -> entry.path("observedGeneration").equals(object.at("/metadata/generation")))
                    .filter(entry -> wanted.equals(entry.path("type").asString() + "="
                            + entry.path("status").asString() + " "
                            + entry.path("reason").asString()))
                    .forEach(entry -> message.add(entry.path("message").asString()));
            assertThat(message).as("%s in %s", wanted, object.path("status")).isNotEmpty();
        });
        return message.get(0);
    }

    void awaitEvent(String name, String... parts) {
        eventually(() -> assertThat(cluster.kubectl(
                        "get",
                        "events",
                        "-n",
                        namespace,
                        "--field-selector=type=Warning,involvedObject.name=" + name,
                        "-o",
                        "jsonpath={.items[*].message}"))
                .contains(parts));
    }
}
