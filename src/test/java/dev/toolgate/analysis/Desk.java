package dev.toolgate.analysis;

import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** A folder with a policy and a decision log, and no gateway. */
final class Desk {
    static final String URL = "https://mcp.example.com/mcp";
    static final String GUARD = """
            apiVersion: toolgate.dev/v1alpha1
            kind: ToolGuard
            metadata: {name: files, namespace: agents}
            spec:
              selector: {}
              match: [{domains: [mcp.example.com]}]
              tools:
                - names: [read_file]
                  require: [{expression: 'pathWithin(args.path, "/workspace")', message: only the workspace}]
                  rateLimit: {calls: 1000, per: 1s}
            """;

    private final Path folder;
    private int records;

    Desk(Path folder) throws IOException {
        this.folder = folder;
        Files.createDirectories(folder.resolve("policy"));
        write("policy/pods.yaml", Stage.PODS);
    }

    static String observing(String policy) {
        return policy.replace("namespace: agents}", "namespace: agents, annotations: {toolgate.dev/mode: observe}}");
    }

    static String traffic(String rules) {
        return """
                apiVersion: agents.kruise.io/v1alpha1
                kind: TrafficPolicy
                metadata: {name: exits, namespace: agents}
                spec: {selector: {}, egress: {rules: [%s]}}
                """.formatted(rules);
    }

    Desk policy(String... objects) throws IOException {
        write("policy/policy.yaml", String.join("---\n", objects));
        return this;
    }

    String write(String name, String text) throws IOException {
        return Files.writeString(folder.resolve(name), text).toString();
    }

    String log() {
        return folder.resolve("decisions.jsonl").toString();
    }

    /** Appends an allowed POST of research to the MCP host, with these names and values changed. Returns its id. */
    String record(Object... changes) throws IOException {
        ObjectNode record = (ObjectNode) JsonMapper.shared().readTree("""
                {"time": "2026-01-01T00:00:00.000Z", "kind": "request", "source": "127.0.0.1", "namespace": "agents",
                 "pod": "research", "scheme": "https", "host": "mcp.example.com", "port": 443, "address": "203.0.113.7",
                 "method": "POST", "path": "/mcp", "result": "passthrough", "reason": "no_rule_matched", "status": 200}
                """);
        String id = "id-" + ++records;
        record.put("id", id);
        for (int i = 0; i < changes.length; i += 2) {
            if (changes[i + 1] == null) {
                record.remove((String) changes[i]);
            } else {
                record.set((String) changes[i], JsonMapper.shared().valueToTree(changes[i + 1]));
            }
        }
        if (record.has("tool")) {
            record.put("mcpMethod", "tools/call");
        }
        Files.writeString(Path.of(log()), record + "\n", StandardOpenOption.CREATE, StandardOpenOption.APPEND);
        return id;
    }

    String tunnel(String host, int port) throws IOException {
        return record("kind", "tunnel", "scheme", null, "method", null, "path", null, "host", host, "port", port);
    }

    Command run(String... arguments) {
        List<String> all = new ArrayList<>(List.of(arguments));
        all.add("--policy=" + folder.resolve("policy"));
        return Command.run(all);
    }
}
