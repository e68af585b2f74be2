package dev.toolgate.manifest.read;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.stage.Stage;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AuditAndCredentialErrorsTest {
    private static List<Problem> problems(String yaml) {
        return ManifestFile.ofYaml("p.yaml", yaml.getBytes(UTF_8))
                .objects()
                .get(0)
                .problems();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            audit: [{name: a, when: 'reslt == "blocked"', webhook: {url: 'https://a.test'}}]              | .when:
            audit: [{name: a, when: 'request.path', webhook: {url: 'https://a.test'}}]                    | .when:
            audit: [{name: a, webhook: {url: 'https://a.test/{{ .Request.Hots }}'}}]                      | Host
            audit: [{name: a, webhook: {url: 'https://{{ .Request.Host }}/'}}]                            | .url:
            audit: [{name: a, webhook: {url: 'https://a.test', timeout: 45s}}]                            | from 500ms to 30s
            audit: [{name: a, webhook: {url: 'https://a.test', timeout: 2}}]                              | not a duration
            audit: [{name: a, webhook: {url: 'https://a.test', request: {body: {json: {k: '{{ .Token }}'}}}}}] | json.k:
            audit: [{name: a, webhook: {url: 'https://a.test', request: {body: {json: {}, text: x}}}}]    | exactly one of json, text
            audit: [{name: a, webhook: {url: 'https://a.test', request: {headers: [{name: Host, value: x}]}}}] | managed by the gateway
            tokenTransformation: {type: AliyunSTS, credentialRef: {secret: {name: s}}}                    | not supported
            tokenTransformation: {credentialRef: {secret: {name: s}}}                                     | apiKey: required
            tokenTransformation: {credentialRef: {}, apiKey: {valueTemplate: x}}                          | exactly one of
            tokenTransformation: {credentialRef: {secret: {name: s}}, apiKey: {valueTemplate: '{{ .Tokn }}'}} | Token
            tokenTransformation: {credentialRef: {secret: {name: s}}, apiKey: {targetHeaders: {names: [a]}}}  | value: required
            """)
    void aSlipIsOneErrorWithItsLine(String action, String error) {
        assertThat(problems(Stage.profile("- name: r\n  match: [{domains: [a.test]}]\n  actions:\n    " + action)))
                .singleElement()
                .asString()
                .startsWith("p.yaml:10: ")
                .contains(error);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "data: {apiKey: sk-hush!}",
                "data: sk-hush",
                "stringData: sk-hush",
                "stringData: {apiKey: [sk-hush]}"
            })
    void anErrorNeverQuotesASecret(String content) {
        assertThat(problems("{apiVersion: v1, kind: Secret, metadata: {name: s}, " + content + "}"))
                .singleElement()
                .asString()
                .doesNotContain("hush");
    }
}
