package dev.toolgate.admin.console;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;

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

    private Scene() {}

    /** The tool's name is written as in JSON. */
    static Message call(Stage stage, Origin origin, String path, String tool) throws IOException {
        try (Wire wire = stage.inspected(origin.port())) {
            return wire.ask(Stage.post(path, Stage.call(tool)));
        }
    }
}
