package dev.toolgate.stage;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ObjectArrays;
import com.google.common.io.Closer;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import dev.toolgate.cli.Server;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.source.InvalidPolicyException;
import dev.toolgate.tls.CertificateAuthority;
import dev.toolgate.tls.Leaf;
import dev.toolgate.tls.Trust;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * A real gateway in this process, with origins around it, all on loopback. The Pod {@code research} is 127.0.0.1 and
 * {@code builder} is 127.0.0.2. Register it as an extension; a test fails if it leaks a buffer or hits an internal error.
 */
public final class Stage implements BeforeEachCallback, AfterEachCallback {
    public static final String MCP = "mcp.example.com";
    public static final String OTHER = "other.test";
    public static final InetAddress LOOPBACK = Addresses.parse("127.0.0.1");
    public static final CertificateAuthority ORIGIN_CA = CertificateAuthority.ephemeral("origin-ca");
    public static final Leaf ORIGIN_LEAF =
            ORIGIN_CA.issue(Host.parse(MCP), Host.parse(OTHER), Host.of(LOOPBACK), Host.parse("::1"));
    public static final String PODS = """
            apiVersion: v1
            kind: Pod
            metadata: {name: research, namespace: agents, labels: {app: research}}
            status: {podIPs: [{ip: 127.0.0.1}, {ip: "::1"}]}
            ---
            apiVersion: v1
            kind: Pod
            metadata: {name: builder, namespace: agents, labels: {app: builder}}
            status: {podIP: 127.0.0.2}
            """;

    /** Only {@code read_file} may be called under /mcp; the rest of the host is inspected and open. */
    public static final String ALLOW_LIST = profile("""
            - name: tools
              match: [{domains: [mcp.example.com], paths: [{value: /mcp}]}]
              actions:
                mcpToolPolicy:
                  denyResponse: {body: tool not allowed}
                  rules: [{method: tools/call, toolNames: [read_file], action: allow}]
            """);

    /** Rules for a Pod that no test calls from. */
    public static final String OTHER_SANDBOX = """
                {apiVersion: agents.kruise.io/v1alpha1, kind: Sandbox, metadata: {name: other, namespace: agents,
                  annotations: {agents.kruise.io/security-rules:
                    '[{"name": "r", "match": [{"domains": ["*"]}], "actions": {"block": {}}}]'}}}
                """;

    private Closer parts;
    private Path folder;
    private Server server;
    private int changes;
    private Map<String, String> environment = Map.of();

    public static String profile(String rules) {
        return """
                apiVersion: agents.kruise.io/v1alpha1
                kind: SecurityProfile
                metadata: {name: profile, namespace: agents}
                spec:
                  selector: {}
                  rules:
                """ + rules.indent(4);
    }

    /** A further document: a guard on the MCP host, with those lines in its spec. */
    public static String guard(String spec) {
        return """
                ---
                apiVersion: toolgate.dev/v1alpha1
                kind: ToolGuard
                metadata: {name: guard, namespace: agents}
                spec:
                  selector: {}
                  match: [{domains: [mcp.example.com]}]
                """ + spec.indent(2);
    }

    public static String call(String tool) {
        return call(tool, "{}");
    }

    public static String call(String tool, String arguments) {
        return "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"" + tool
                + "\",\"arguments\":" + arguments + "}}";
    }

    /** The head of a request to the MCP host. */
    public static String head(String methodAndTarget, String... headers) {
        return methodAndTarget + " HTTP/1.1\r\nHost: " + MCP + "\r\nMCP-Protocol-Version: 2025-11-25\r\n"
                + Stream.of(headers).map(header -> header + "\r\n").collect(Collectors.joining()) + "\r\n";
    }

    public static String post(String target, String body, String... headers) {
        return head("POST " + target, ObjectArrays.concat(headers, "Content-Length: " + body.length())) + body;
    }

    @Override
    public void beforeEach(ExtensionContext context) throws IOException {
        parts = Closer.create();
        server = null;
        folder = Files.createTempDirectory("toolgate-test");
        Files.createDirectory(folder.resolve("policy"));
        Files.writeString(originCa(), ORIGIN_CA.pem());
    }

    @Override
    public void afterEach(ExtensionContext context) throws IOException {
        try {
            parts.close();
            assertThat(decisions())
                    .noneMatch(record -> record.path("reason").asString().equals("internal_error"));
            assertThat(LeakWatch.take()).isEmpty();
        } finally {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    /** Closes the part when the test ends. */
    public <T extends Closeable> T keep(T part) {
        return parts.register(part);
    }

    public Origin tlsOrigin() throws IOException {
        return keep(new Origin(LOOPBACK, ORIGIN_LEAF.serverContext()));
    }

    /** One with a certificate for that host, which the test must resolve to loopback. */
    public Origin tlsOrigin(String host) throws IOException {
        return keep(new Origin(LOOPBACK, ORIGIN_CA.issue(Host.parse(host)).serverContext()));
    }

    public Origin plainOrigin() throws IOException {
        return keep(new Origin(LOOPBACK, null));
    }

    /** The variables that the gateway will start with. */
    public Stage with(Map<String, String> variables) {
        environment = variables;
        return this;
    }

    public Stage start(String policy, String... flags) throws IOException, InvalidPolicyException {
        write("pods.yaml", PODS);
        write("policy.yaml", policy);
        return serve(ObjectArrays.concat(flags, "--policy=" + folder.resolve("policy")));
    }

    /** Starts the gateway with flags that say where its policy comes from. */
    public Stage serve(String... flags) throws IOException, InvalidPolicyException {
        List<String> arguments = new ArrayList<>(List.of(flags));
        arguments.add("--state=" + folder.resolve("state"));
        Collections.addAll(arguments, "--upstream-ca=" + originCa());
        if (!arguments.contains("--admin-listen")) {
            arguments.add("--admin-listen=127.0.0.1:0");
        }
        Collections.addAll(arguments, "--allow-destination=127.0.0.0/16", "--allow-destination=::1");
        Collections.addAll(arguments, "--resolve=" + MCP + "=127.0.0.1", "--resolve=" + OTHER + "=127.0.0.1");
        if (!arguments.contains("--listen")) {
            arguments.add("--listen=127.0.0.1:0");
        }
        server = Server.start(arguments, environment);
        keep(server::close);
        return this;
    }

    /** Replaces one file of the policy folder. */
    public void write(String name, String manifests) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), manifests);
        Files.move(draft, folder.resolve("policy").resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    /** Replaces the policy, and waits until that is in force: a Pod that no test calls from comes with it. */
    public void change(String policy) throws IOException {
        String marker = "marker-" + ++changes;
        write(
                "policy.yaml",
                policy + "\n---\n{apiVersion: v1, kind: Pod, metadata: {name: " + marker
                        + "}, status: {podIP: 127.0.0.99}}\n");
        await().pollInterval(Duration.ofMillis(50))
                .until(() -> proxyFrom(Addresses.parse("127.0.0.99"))
                        .ask(head("GET http://toolgate.invalid/"))
                        .text()
                        .contains(marker));
    }

    public Server server() {
        return server;
    }

    /** The value of one series, which is named with its labels as it is scraped. */
    public double metric(String series) throws IOException {
        try (Wire wire = Wire.on(new Socket(LOOPBACK, server.adminAddress().getPort()))) {
            return wire.ask("GET /metrics HTTP/1.1\r\nHost: localhost\r\n\r\n")
                    .text()
                    .lines()
                    .filter(line -> line.startsWith(series + " "))
                    .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
                    .findFirst()
                    .orElseThrow();
        }
    }

    /** A folder that lasts as long as the test. */
    public Path folder() {
        return folder;
    }

    public Path gatewayCa() {
        return folder.resolve("state/ca.pem");
    }

    public Path originCa() {
        return folder.resolve("origin-ca.pem");
    }

    /** A new connection to the proxy. */
    public Wire proxy() throws IOException {
        return proxyFrom(server.proxyAddress().getAddress());
    }

    public Wire proxyFrom(InetAddress source) throws IOException {
        InetSocketAddress proxy = server.proxyAddress();
        return keep(Wire.on(new Socket(proxy.getAddress(), proxy.getPort(), source, 0)));
    }

    public Wire tunnel(String host, int port) throws IOException {
        Wire wire =
                proxy().send("CONNECT " + host + ":" + port + " HTTP/1.1\r\nHost: " + host + ":" + port + "\r\n\r\n");
        assertThat(wire.head().status()).isEqualTo(200);
        return wire;
    }

    /** TLS to the MCP host, which succeeds only if the gateway signed the certificate. */
    public Wire inspected(int port) throws IOException {
        return tunnel(MCP, port).tls(trusting(gatewayCa()), MCP);
    }

    /** A JDK client that goes through the gateway and trusts only its CA. */
    public java.net.http.HttpClient.Builder client() throws IOException {
        return java.net.http.HttpClient.newBuilder()
                .proxy(ProxySelector.of(server.proxyAddress()))
                .sslContext(trusting(gatewayCa()));
    }

    public static SSLContext trusting(Path ca) throws IOException {
        return Trust.clientContext(ca);
    }

    /** The whole lines of the decision log so far. */
    public List<JsonNode> decisions() throws IOException {
        Path log = folder.resolve("state/decisions.jsonl");
        String text = Files.exists(log) ? Files.readString(log) : "";
        return text.substring(0, text.lastIndexOf('\n') + 1)
                .lines()
                .map(JsonMapper.shared()::readTree)
                .toList();
    }

    /** Waits for the first record with that reason. */
    public JsonNode decision(String reason) {
        return decision("reason", reason);
    }

    /** Waits for the record that one of the gateway's own answers points to. */
    public JsonNode decision(Message answer) {
        return decision("id", requireNonNull(answer.header("X-Toolgate-Decision"), answer.firstLine()));
    }

    private JsonNode decision(String field, String value) {
        Predicate<JsonNode> wanted = record -> record.path(field).asString().equals(value);
        List<JsonNode> log = await().pollInterval(Duration.ofMillis(10))
                .until(this::decisions, all -> all.stream().anyMatch(wanted));
        return log.stream().filter(wanted).findFirst().orElseThrow();
    }
}
