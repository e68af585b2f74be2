package dev.toolgate.admin.console;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.util.List;
import java.util.Map;

/** The policies and calls that the console's tests look at. */
final class Scene {
    /** Would deny everything but {@code read_file}, anywhere on the MCP host. */
    static final String TRIAL = """
            apiVersion: agents.kruise.io/v1alpha1
            kind: SecurityProfile
            metadata: {name: trial, namespace: agents, annotations: {toolgate.dev/mode: observe}}
            spec:
              selector: {matchLabels: {app: research}}
              rules:
                - name: narrower
                  match: [{domains: [mcp.example.com]}]
                  actions:
                    mcpToolPolicy:
                      rules: [{method: tools/call, toolNames: [read_file], action: allow}]
            """;

    static final String IDLE_GUARD = """
            apiVersion: toolgate.dev/v1alpha1
            kind: ToolGuard
            metadata: {name: idle, namespace: agents}
            spec:
              selector: {matchLabels: {app: nobody}}
              match: [{domains: [mcp.example.com]}]
              prompts: {allow: [summarise]}
            """;

    static final String POLICY = String.join("---\n", Stage.ALLOW_LIST, TRIAL, IDLE_GUARD);

    static final String TWIN = "research-agent-of-the-long-running-kind-7d9f8b6c5-";

    /** Two more Pods of the workload research, at 127.0.0.3 and 127.0.0.4. One's name starts with the other's. */
    static final String TWINS = """
    ---
    {apiVersion: v1, kind: Pod, metadata: {name: %1$s1, namespace: agents, labels: {app: research}}, status: {podIP: 127.0.0.3}}
    ---
    {apiVersion: v1, kind: Pod, metadata: {name: %1$s10, namespace: agents, labels: {app: research}}, status: {podIP: 127.0.0.4}}
    """.formatted(TWIN);

    /** It has the form of a GitHub token. */
    static final String SECRET = "ghp_" + "a1B2c3D4e5F6".repeat(3);

    /** Deploying needs approval, no call may hold a secret, and a Pod that has read a file may send no mail. */
    static final String GUARDED = Stage.guard("""
    secrets: {inRequests: Deny}
    tools: [{names: [deploy], approval: {}}, {names: [read_file], marks: [private]}]
    """)
            + Stage.guard("tools: [{names: [send_mail], require: [{expression: 'false', message: no mail}]}]")
                    .replace("name: guard", "name: after-reading")
                    .replace("selector: {}", "selector: {matchLabels: {mark.toolgate.dev/private: 'true'}}");

    private Scene() {}

    /** Calls the tool from 127.0.0.{@code last}. */
    static void callFrom(Stage stage, int last, int port, String tool) throws IOException {
        Wire wire = stage.proxyFrom(Addresses.parse("127.0.0." + last))
                .send("CONNECT " + Stage.MCP + ":" + port + " HTTP/1.1\r\nHost: " + Stage.MCP + ":" + port
                        + "\r\n\r\n");
        assertThat(wire.head().status()).isEqualTo(200);
        wire.tls(Stage.trusting(stage.gatewayCa()), Stage.MCP).ask(Stage.post("/mcp", Stage.call(tool)));
    }

    /** What {@code toolgate learn} prints for the workload research, once the log has that many decisions. */
    static String learn(Stage stage, int decisions) {
        await().until(() -> stage.decisions().size() >= decisions);
        StringWriter out = new StringWriter();
        List<String> arguments = List.of(
                "learn",
                stage.folder().resolve("state/decisions.jsonl").toString(),
                "--policy=" + stage.folder().resolve("policy"),
                "--pod=agents/research",
                "--name=learnt-research");
        assertThat(Toolgate.run(arguments, Map.of(), new PrintWriter(out, true), new PrintWriter(out, true)))
                .as("%s", out)
                .isZero();
        return out.toString();
    }

    /** The tool's name is written as in JSON. */
    static Message call(Stage stage, Origin origin, String path, String tool) throws IOException {
        try (Wire wire = stage.inspected(origin.port())) {
            return wire.ask(Stage.post(path, Stage.call(tool)));
        }
    }
}
