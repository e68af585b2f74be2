package dev.toolgate.manifest.read;

import static dev.toolgate.manifest.read.Samples.POD;
import static dev.toolgate.manifest.read.Samples.PROFILE;
import static dev.toolgate.manifest.read.Samples.errors;
import static dev.toolgate.manifest.read.Samples.json;
import static dev.toolgate.manifest.read.Samples.yaml;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.manifest.syntax.Location;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A file as people and tools really save it gives the same objects as a clean one. */
class SavedFilesTest {
    private static final String JSON = """
            {
            \t"apiVersion": "agents.kruise.io\\/v1alpha1", "kind": "SecurityProfile",
            \t"metadata": {"name": "tools", "namespace": "agents", "creationTimestamp": null},
            \t"spec": {"priority": 1000, "selector": {"matchLabels": {"app": "research"}}, "rules": [{
            \t\t"name": "read-only", "match": [{"domains": ["mcp.example.com"]}],
            \t\t"actions": {"bypass": false, "mcpToolPolicy": {"rules": [
            \t\t\t{"method": "tools\\/call", "toolNames": ["read_file", "\\u67e5\\u8be2"], "action": "allow"}]}}}]}
            }
            """;

    private static final String KUBECTL_METADATA = """
              annotations:
                kubectl.kubernetes.io/last-applied-configuration: |
                  {"apiVersion":"agents.kruise.io/v1alpha1"}
              generation: 2
              managedFields:
              - fieldsV1:
                  f:spec:
                    .: {}
                    k:{"name":"read-only"}: {}
                time: "2026-01-01T00:00:00Z"
              resourceVersion: "812"
              uid: 0b9f6f0e-7b1c-4a39-9c0e-5d3f4f2a1c11
            spec:
            """;

    private static final String OTHER_KINDS = """
            {apiVersion: apps/v1, kind: Deployment, metadata: {name: a}, spec: {replicas: null}}
            ---
            {apiVersion: agents.kruise.io/v1alpha1, kind: SandboxSet, metadata: {name: a}}
            ---
            {apiVersion: gateway.kgateway.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: a}}
            ---
            {apiVersion: v1, kind: ServiceAccount, metadata: {name: a}, stringData: {apiKey: b}}
            ---
            """;

    static Stream<Named<ManifestFile>> savedFiles() {
        String item = "-\n" + PROFILE.indent(2);
        return Stream.of(
                named("CRLF", yaml(PROFILE.replace("\n", "\r\n"))),
                named("a byte-order mark", yaml("\ufeff" + PROFILE)),
                named(
                        "UTF-16 from PowerShell",
                        ManifestFile.ofYaml("a", ("\ufeff" + PROFILE).getBytes(StandardCharsets.UTF_16LE))),
                named("no final newline", yaml(PROFILE.strip())),
                named("white space after values", yaml(PROFILE.replace("\n", " \t\n"))),
                named("comments lined up with tabs", yaml(PROFILE.replace("\n", "\t\t# note\n"))),
                named("a tab after each key", yaml(PROFILE.replace(": ", ":\t"))),
                named("comments", yaml(PROFILE.replace("\n", " # 只读 تعليق é\n"))),
                named(
                        "emoji across buffers",
                        yaml("#" + "🔒".repeat(2000) + "\n# " + "🔒".repeat(2000) + "\n" + PROFILE)),
                named("empty documents", yaml("---\n# nothing\n---\n" + PROFILE + "...\n---\n")),
                named("other kinds", yaml(OTHER_KINDS + PROFILE)),
                named(
                        "anchors",
                        yaml(PROFILE.replace("name: tools", "name: tools\n  labels: &l {app: research}")
                                .replace("matchLabels: {app: research}", "matchLabels: *l"))),
                named(
                        "merge keys",
                        yaml(PROFILE.replace(
                                "method: tools/call", "<<: [{method: tools/call}, {method: ping, action: deny}]"))),
                named(
                        "merge keys on which kubectl agrees",
                        yaml(PROFILE.replace("{app: research}", "{app: research, <<: {app: research}}")
                                .replace(
                                        "method: tools/call", "<<: {method: ping}\n              method: tools/call"))),
                named(
                        "a domain in capitals, with a final dot",
                        yaml(PROFILE.replace("mcp.example.com", "MCP.Example.com."))),
                named(
                        "a List",
                        yaml("apiVersion: v1\nitems:\n" + item + "kind: List\nmetadata: {resourceVersion: ''}\n")),
                named(
                        "a typed list",
                        yaml("apiVersion: agents.kruise.io/v1alpha1\nkind: SecurityProfileList\nitems:\n"
                                + item.replaceAll("  (apiVersion|kind):.*\n", ""))),
                named(
                        "kubectl output",
                        yaml(PROFILE.replace("spec:\n", KUBECTL_METADATA) + "status: {conditions: []}\n")),
                named("JSON", json(JSON)),
                named("JSON with a byte-order mark", json("\ufeff" + JSON)),
                named("JSON in a YAML file", yaml(JSON)));
    }

    @ParameterizedTest
    @MethodSource("savedFiles")
    void givesTheSameProfileAsACleanFile(ManifestFile saved) {
        assertThat(errors(saved)).isEmpty();
        assertThat(saved.objects())
                .usingRecursiveComparison()
                .ignoringFieldsOfTypes(Location.class)
                .isEqualTo(yaml(PROFILE).objects());
    }

    @Test
    void defaultsAndLinesAreFilledIn() {
        SecurityProfile profile = (SecurityProfile) yaml(PROFILE).objects().get(0);
        Rule rule = profile.rules().get(0);

        assertThat(profile.priority()).isEqualTo(1000);
        assertThat(rule.location()).hasToString("policy.yaml:10");
        assertThat(rule.actions().mcpToolPolicy())
                .isEqualTo(new Actions.McpToolPolicy(
                        List.of(new Actions.McpRule(
                                "tools/call", List.of("read_file", "查询"), true, new Location("policy.yaml", 16))),
                        false,
                        false,
                        new Actions.Response(403, "")));
    }

    @Test
    void textThatLooksLikeANumberStaysAsWritten() {
        Pod pod = (Pod) yaml(POD.replace("app: research", "version: 1.10, country: no"))
                .objects()
                .get(0);

        assertThat(pod.namespace()).isEqualTo("default");
        assertThat(pod.labels()).isEqualTo(Map.of("version", "1.10", "country", "no"));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"a{1000}b{1000}", "(a{10}){100}", "([{]{30}\\){30}){30}", "\\x{1000}{2}", "\\Q(a{99}){99}\\E"})
    void aRegexWithinTheRepetitionLimitCompiles(String expression) {
        assertThat(TextMatch.Regex.compile(expression).pattern().pattern()).isEqualTo(expression);
    }

    @Test
    void aListOfTenThousandPodsLoads() {
        StringBuilder list = new StringBuilder("apiVersion: v1\nkind: List\nitems:\n");
        String pod = POD.replace("labels:", "annotations: {note: " + "x".repeat(300) + "}, labels:")
                .indent(2);
        for (int i = 0; i < 10_000; i++) {
            list.append("-\n").append(pod.replace("name: one", "name: pod-" + i));
        }
        assertThat(yaml(list.toString()).objects()).hasSize(10_000).hasOnlyElementsOfType(Pod.class);
    }
}
