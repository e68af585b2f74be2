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
            tokenTransformation: {type: AliyunSts, credentialRef: {secret: {name: s}}}                    | AliyunSTS
            tokenTransformation: {type: AliyunSTS}                                                        | credentialRef: required
            tokenTransformation: {credentialRef: {secret: {name: s}}, oauth2: {operation: {resource: {}}}} | oauth2: needs type: OAuth2
            tokenTransformation: {type: OAuth2, credentialRef: {secret: {name: s}}, oauth2: {operation: {token: {}}}} | credentialRef: must be a credentialProvider
            tokenTransformation: {type: OAuth2, credentialRef: {credentialProvider: {name: p, parameters: {a: {value: b}}}}, oauth2: {operation: {token: {}}}} | parameters: cannot be used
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
    @CsvSource(delimiter = '|', textBlock = """
            disabled: true                                                          | oauth2: required
            oauth2: {}                                                              | operation: required
            oauth2: {operation: {}}                                                 | exactly one of
            oauth2: {operation: {token: {}, resource: {}}}                          | exactly one of
            oauth2: {operation: {resource: }}                                       | write {}
            oauth2: {operation: {resource: {scope: read}}}                          | resource.scope: unknown field
            oauth2: {operation: {token: {allowedGrantTypes: [""]}}}                 | allowedGrantTypes[0]: must not be empty
            oauth2: {operation: {token: {}}}, failStrategy: Allow                   | failStrategy: must be Block
            oauth2: {operation: {token: {}}}, apiKey: {valueTemplate: x}            | apiKey: cannot be used
            oauth2: {operation: {resource: {}}, customResponse: {success: {a: 1}}}  | success: is only for
            oauth2: {operation: {token: {}}, customResponse: {error: {scope: all}}} | error.scope: is a standard OAuth field
            oauth2: {operation: {token: {}}, customResponse: {error: [a]}}          | error: must be a mapping
            """)
    void aSlipInOAuthIsOneErrorWithItsLine(String fields, String error) {
        aSlipIsOneErrorWithItsLine(
                "tokenTransformation: {type: OAuth2, credentialRef: {credentialProvider: {name: p}}, " + fields + "}",
                error);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "data: {apiKey: sk-hush!}",
                "data: {accessKeySecret: sk-hush!}",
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
