package dev.toolgate.manifest.read;

import static dev.toolgate.manifest.read.Samples.POD;
import static dev.toolgate.manifest.read.Samples.PROFILE;
import static dev.toolgate.manifest.read.Samples.errors;
import static dev.toolgate.manifest.read.Samples.json;
import static dev.toolgate.manifest.read.Samples.yaml;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Strings;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ManifestErrorsTest {
    @Test
    void anErrorGivesFileLineFieldAndFix() {
        assertThat(errors(yaml(PROFILE.replace("toolNames", "toolName"))))
                .containsExactly("policy.yaml:17: spec.rules[0].actions.mcpToolPolicy.rules[0].toolName:"
                        + " unknown field; did you mean toolNames?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            [read_file, 查询]  |                        | 17 | toolNames: has no value, but must be a list
            [read_file, 查询]  | read_file              | 17 | toolNames: must be a list, not read_file
            [read_file, 查询]  | [read_file, null]      | 17 | toolNames[1]: has no value
            action: allow     | action: Allow          | 18 | did you mean allow?
            action: allow     | actoin: allow          | 18 | did you mean action?
            action: allow     |                        | 16 | action: required field is missing
            toolNames: [read_file, 查询] | method: ping | 17 | method: duplicate key, first on line 16
            tools/call        | tool/call              | 16 | did you mean tools/call?
            namespace:        | namspace:              | 5  | did you mean namespace?
            namespace: agents | namespace:             | 5  | metadata.namespace: has no value
            namespace: agents | namespace: Agents      | 5  | is not a namespace
            name: tools       | uid: x                 | 3  | metadata.name: required field is missing
            {app: research}   |                        | 8  | matchLabels: has no value
            {app: research}   | {app: "research "}     | 8  | is not a label value
            {app: research}   | {app=research: ""}     | 8  | is not a label key
            matchLabels: {app: research} | app: research | 8 | expected one of matchLabels, matchExpressions
            matchLabels: {app: research} | matchExpressions: [{key: a, operator: In}] | 8 | In needs at least one value
            matchLabels: {app: research} | matchExpressions: [{key: a, operator: notin, values: [b]}] | 8 | did you mean NotIn?
            matchLabels: {app: research} | matchExpressions: [{key: a, operator: Exists, values: [b]}] | 8 | Exists takes no values
            SecurityProfile   | SecurityProfiles       | 2  | did you mean SecurityProfile?
            SecurityProfile   | securityprofile        | 2  | did you mean SecurityProfile?
            SecurityProfile   | Ｓｅｃｕｒｉｔｙ         | 2  | is not a kind
            SecurityProfile   | SecurityPolicy         | 2  | unknown kind "SecurityPolicy"
            kind: SecurityProfile |                    | 1  | kind: required field is missing
            v1alpha1          | v1                     | 1  | needs agents.kruise.io/v1alpha1
            agents.kruise.io  | example.com            | 1  | needs agents.kruise.io/v1alpha1
            mcp.example.com   | "https://a.test/mcp"   | 12 | write the host alone, and use schemes
            mcp.example.com   | "a.test:443"           | 12 | put the port in ports
            mcp.example.com   | bücher.example         | 12 | xn-- form
            mcp.example.com   | "api.*.test"           | 12 | is not a domain
            mcp.example.com   | "*.10.0.0.1"           | 12 | an address cannot follow *.
            mcp.example.com   | "a\\e[2J\\nb"          | 12 | "a\\u001b[2J\\u000ab" is not a domain
            mcp.example.com   |                        | 12 | domains: needs at least 1 entry
            mcp.example.com   | *.example.com          | 12 | in quotes
            read-only         | !important             | 10 | in quotes
            {app: research}   | {{ .Values.labels }}   | 8  | a template that was not rendered
            {app: research}   | {app: a, <<: {app: b}} | 8  | kubectl would take this key from the <<
            {app: research}   | {app: a, <<: [{x: y}, {app: b}]} | 8 | put the << first
            {app: research}   | {<<: text}             | 8  | << takes a mapping
            """)
    void aSlipIsOneError(String right, String wrong, int line, String message) {
        assertThat(errors(yaml(PROFILE.replace(right, Strings.nullToEmpty(wrong)))))
                .singleElement()
                .asString()
                .startsWith("policy.yaml:" + line + ": ")
                .contains(message);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ports: [0]                        | bypass: true | from 1 to 65535, not 0
            ports: [0443]                     | bypass: true | from 1 to 65535, not 0443
            ports: ["443"]                    | bypass: true | not the text "443"
            methods: [post]                   | bypass: true | did you mean POST?
            schemes: ["https://"]             | bypass: true | is not a scheme
            paths: null                       | bypass: true | paths: has no value
            paths: [/mcp]                     | bypass: true | paths[0]: must be a mapping
            paths: [{value: mcp}]             | bypass: true | a path starts with /
            paths: [{value: "/a?b=c"}]        | bypass: true | use queryParams
            paths: [{type: Regex, value: "(?=a)"}] | bypass: true | not an RE2 expression
            paths: [{type: Regex, value: "((a{900}){900}){900}"}] | bypass: true | more than 1000 times
            headers: [{name: a b, value: c}]  | bypass: true | is not a header name
            queryParams: [{name: a, value: ""}] | bypass: true | must not be empty
            methods: [GET] | tls: {action: Deny}            | can match on domains and ports only
            ports: [1] | tls: {action: Deny}, bypass: true  | cannot be combined
            ports: [1] | tls: {}                            | action: required field is missing
            ports: [1] | bypass: "true"                     | must be true or false
            ports: [1] | block: null                        | write {} for an empty one
            ports: [1] | block: {statusCode: 101}           | from 200 to 599
            ports: [1] | mcpToolPolicy: {rules: []}         | needs at least 1 entry
            ports: [1] | httpCallout: {request: {}}         | provider: required field
            ports: [1] | headerManipulation: {remove: [host]}     | managed by the gateway
            ports: [1] | headerManipulation: {remove: [Cookie]}   | in lower case
            ports: [1] | headerManipulation: {remove: [a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a,a]} | the limit is 16
            ports: [1] | headerManipulation: {set: [{name: content-length, value: "0"}]} | managed by the gateway
            ports: [1] | headerManipulation: {set: [{name: a, value: "b\\r\\nc: d"}]}    | control character
            ports: [1] | headerManipulation: {set: [{name: a, value: b}], remove: [a]}   | both set and removed
            ports: [1] | headerManipulation: {set: [{name: a, value: b}, {name: a, value: c}]} | set twice
            """)
    void aWrongMatchOrActionIsOneError(String match, String actions, String message) {
        String rule = "    - {name: two, match: [{domains: [a.test], " + match + "}], actions: {" + actions + "}}";
        assertThat(errors(yaml(PROFILE + rule))).singleElement().asString().contains(message);
    }

    @ParameterizedTest
    @CsvSource({
        "labels, lables, did you mean labels?",
        "podIP, podIp, did you mean podIP?",
        "hostNetwork, hostnetwork, did you mean hostNetwork?",
        "Running, Completed, expected one of Running",
        "10.0.0.1, 10.0.0.1/32, is not an IP address",
        "kind: Pod, kind: pod, did you mean Pod?",
        "v1, apps/v1, a Pod needs v1"
    })
    void aSlipInAPodIsOneError(String right, String wrong, String message) {
        assertThat(errors(yaml(POD.replace(right, wrong))))
                .singleElement()
                .asString()
                .contains(message);
    }

    @Test
    void everyErrorIsReportedAtOnce() {
        String second = "    - {name: read-only, match: [], actions: {}}\n  priority: -1\n  inputs: [{name: a}]\n";
        assertThat(errors(yaml(PROFILE.replace("allow", "permit") + second + "---\nname: stray\n")))
                .hasSize(7)
                .anyMatch(error -> error.contains("another rule of this profile is named \"read-only\""));
    }

    @Test
    void aMissingSeparatorIsNamed() {
        assertThat(errors(yaml(POD + PROFILE))).anyMatch(error -> error.contains("is a --- missing"));
    }

    @Test
    void aDuplicateKeyInJsonIsAnError() {
        assertThat(errors(json("{\"apiVersion\": \"v1\", \"kind\": \"Deployment\",\n\"kind\": \"Pod\"}")))
                .containsExactly("policy.json:2: kind: duplicate key, first on line 1");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "*hunter2",
                "!hunter2",
                "!hunter2!x y",
                "\"hunter2",
                "\"\\Uhunter22\"",
                "@hunter2",
                "|hunter2",
                "hunter2: x"
            })
    void anErrorNeverQuotesASecret(String value) {
        String yaml = "apiVersion: v1\nkind: Secret\nstringData:\n  apiKey: " + value + "\n";
        String json = "{\"kind\": \"Secret\", \"stringData\": {\"apiKey\": " + value + "}}";
        assertThat(errors(yaml(yaml))).singleElement().asString().doesNotContain("hunter");
        assertThat(errors(json(json))).singleElement().asString().doesNotContain("hunter");
        assertThat(errors(yaml("hunter2"))).containsExactly("policy.yaml:1: must be a mapping, not text");
    }

    @Test
    void aTabAsIndentationIsNamed() {
        assertThat(errors(yaml(PROFILE.replace("  name: tools", "\tname: tools"))))
                .singleElement()
                .asString()
                .contains("policy.yaml:4:", "TAB");
    }

    @Test
    void anotherEncodingIsNamed() {
        assertThat(errors(ManifestFile.ofYaml("a.yaml", ("# café\n" + POD).getBytes(ISO_8859_1))))
                .containsExactly("a.yaml: not UTF-8 text; save the file as UTF-8");
    }

    @Test
    void inputPastALimitIsRefused() {
        StringBuilder laughs = new StringBuilder("a0: &a0 [x, x]\n");
        for (int i = 1; i < 40; i++) {
            laughs.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
        }
        assertThat(errors(yaml(laughs.toString())).get(0)).contains("aliases expand to more than 1000000 values");
        assertThat(errors(yaml("&a [*a]")).get(0)).contains("no anchor before it");
        assertThat(errors(yaml("[".repeat(100_000))).get(0)).contains("nested deeper than 200");
        assertThat(errors(json("[".repeat(100_000))).get(0)).contains("nested deeper than 200");
        assertThat(errors(yaml("a: " + "b".repeat(3 << 20))).get(0)).contains("limited to 2 MiB");
        assertThat(errors(ManifestFile.ofYaml("a", new byte[ManifestFile.MAX_BYTES + 1]))
                        .get(0))
                .contains("limited to 64 MiB");
    }
}
