package dev.toolgate.admission;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.node.Hold;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

class PodAdmissionTest {
    private static JsonNode request(String spec) {
        return JsonMapper.shared()
                .readTree(("{'operation': 'CREATE', 'object': {'spec': " + spec + "}}").replace('\'', '"'));
    }

    private static JsonNode prepared(JsonNode request) {
        ObjectNode spec = JsonNodeFactory.instance.objectNode();
        new PodInjector("toolgate:1")
                .review(request)
                .patch()
                .forEach(step -> spec.set(step.path("path").asString().replace("/spec/", ""), step.path("value")));
        return spec;
    }

    @Test
    void aForgedHoldIsReplacedAndASecondPassChangesNothing() {
        JsonNode once = prepared(
                request(
                        "{'initContainers': [{'name': 'first'}, {'name': 'toolgate-hold', 'image': 'forged'}], 'containers': [{'name': 'main'}], 'volumes': [{'name': 'toolgate-ca', 'hostPath': {}}]}"));

        assertThat(once.path("initContainers")
                        .valueStream()
                        .map(container -> container.path("name").asString()))
                .containsExactly(Hold.CONTAINER, "first");
        assertThat(once.toString()).doesNotContain("forged", "hostPath");
        assertThat(prepared(request(once.toString()))).isEqualTo(once);
    }

    @Test
    void aContainersOwnVariablesAreKeptAndItsResourcesCopied() {
        JsonNode spec = prepared(
                request(
                        "{'containers': [{'name': 'main', 'env': [{'name': 'SSL_CERT_FILE', 'value': '/own'}], 'resources': {'limits': {'cpu': '1', 'memory': '16Mi', 'example.com/gpu': '1'}}}]}"));

        assertThat(spec.at("/containers/0/env").toString())
                .containsOnlyOnce("\"SSL_CERT_FILE")
                .contains("/own", "CURL_CA_BUNDLE");
        assertThat(spec.at("/initContainers/0/resources/limits")).hasToString("{\"cpu\":\"1\",\"memory\":\"64Mi\"}");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            'ephemeralContainers': [{'name': 'debug', 'securityContext': {'privileged': true}}]                  | privileged in container debug
            'containers': [{'securityContext': {'capabilities': {'add': ['cap_sys_admin']}}}]                    | SYS_ADMIN
            'containers': [{'securityContext': {'capabilities': {'add': ['SYS_ADMIN']}}}], 'hostUsers': false    |
            'containers': [{'securityContext': {'capabilities': {'add': ['NET_ADMIN', 'NET_RAW']}}}]             |
            'initContainers': [{'name': 'istio-init'}, {'name': 'toolgate-hold'}]                                | must be the first
            """)
    void onlyWhatCouldGetRoundTheGatewayIsRefused(String fields, String why) {
        String refusal = new PodCheck(false)
                .review(request("{'initContainers': [{'name': 'toolgate-hold'}], " + fields + "}"))
                .refusal();

        if (why == null) {
            assertThat(refusal).isNull();
        } else {
            assertThat(refusal).contains(why);
        }
    }

    @Test
    void netAdminWithTheNodesUsersIsWarnedOfOrRefused() {
        JsonNode pod = request(
                "{'initContainers': [{'name': 'toolgate-hold'}], 'containers': [{'securityContext': {'capabilities': {'add': ['NET_ADMIN']}}}]}");

        assertThat(new PodCheck(false).review(pod).warnings())
                .singleElement()
                .asString()
                .contains("NET_ADMIN", "hostUsers");
        assertThat(new PodCheck(true).review(pod).refusal()).contains("NET_ADMIN", "hostUsers");
    }
}
