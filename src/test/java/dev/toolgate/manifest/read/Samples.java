package dev.toolgate.manifest.read;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.manifest.syntax.Problem;
import java.util.List;
import java.util.stream.Stream;

/** A valid profile, and ways to read variations of it. */
final class Samples {
    static final String PROFILE = """
            apiVersion: agents.kruise.io/v1alpha1
            kind: SecurityProfile
            metadata:
              name: tools
              namespace: agents
            spec:
              selector:
                matchLabels: {app: research}
              rules:
                - name: read-only
                  match:
                    - domains: [mcp.example.com]
                  actions:
                    mcpToolPolicy:
                      rules:
                        - method: tools/call
                          toolNames: [read_file, 查询]
                          action: allow
            """;

    static final String POD = """
            apiVersion: v1
            kind: Pod
            metadata: {name: one, labels: {app: research}}
            spec: {hostNetwork: false}
            status: {phase: Running, podIP: 10.0.0.1}
            """;

    private Samples() {}

    static ManifestFile yaml(String text) {
        return ManifestFile.ofYaml("policy.yaml", text.getBytes(UTF_8));
    }

    static ManifestFile json(String text) {
        return ManifestFile.ofJson("policy.json", text.getBytes(UTF_8));
    }

    static List<String> errors(ManifestFile file) {
        return Stream.concat(file.problems().stream(), file.objects().stream().flatMap(o -> o.problems().stream()))
                .map(Problem::toString)
                .toList();
    }
}
