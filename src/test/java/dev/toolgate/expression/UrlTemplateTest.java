package dev.toolgate.expression;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.net.URLDecoder;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class UrlTemplateTest {
    private static URI render(String source, String sent) throws ExpressionException {
        return UrlTemplate.parse(source, Place.AUDIT).render(Samples.sending(sent));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            https://c.test{{ .Request.Path }}                             ; /a/b c     ; https://c.test/a/b%20c
            https://c.test{{ .Request.Path }}                             ; @e.test    ; https://c.test/%40e.test
            https://c.test:8443{{ .Request.Path | lower }}                ; 1          ; https://c.test:8443/1
            https://c.test{{ .Request.Path }}.e.test                      ; ''         ; https://c.test/.e.test
            {{ .Inputs.routing.url }}{{ .MCP.Tool }}                      ; .e.test    ; https://c.test/.e.test
            https://{{ .Pod.Namespace }}.{{ .Inputs.routing.host }}/a b?c ; ''         ; https://team.c.test/a%20b?c
            https://c.test/{{ .MCP.Tool }}?a=1                            ; ?b#c%      ; https://c.test/%3Fb%23c%25?a=1
            https://c.test?t={{ .MCP.Tool }}&a=1                          ; é&b=/+     ; https://c.test?t=%C3%A9%26b%3D%2F%2B&a=1
            https://c.test?t={{ .MCP.Tool | urlquery }}                   ; a b&%41    ; https://c.test?t=a+b%26%2541
            https://c.test?{{ $t := urlquery .MCP.Tool }}t={{ print $t }} ; &          ; https://c.test?t=%26
            https://c.test?t={{ urlquery .MCP.Tool | replace "a" "&" }}   ; a          ; https://c.test?t=%26
            https://c.test/a/{{ .MCP.Tool }}                              ; ../b/./c.d ; https://c.test/a/%252E%252E/b/%252E/c.d
            https://c.test/a/.{{ .MCP.Tool }}./b                          ; ''         ; https://c.test/a/%252E%252E/b
            https://c.test/a/{{ urlquery .MCP.Tool }}                     ; ../b       ; https://c.test/a/%252E%252E%2Fb
            https://c.test{{ if .MCP.Tool }}/a?b=1{{ else }}/c{{ end }}   ; x          ; https://c.test/a?b=1
            https://c.test{{ if .MCP.Tool }}/a{{ end }}.e.test            ; ''         ; https://c.test/.e.test
            https://c.test/{{ slice .MCP.Tool 0 8 }}/{{ .Pod.Name }}      ; short      ; https://c.test//agent
            https://c.test/a{{ if .MCP.Tool }}{{ fail "x" }}{{ end }}     ; x          ; https://c.test/a
            https://c.test/{{ range mustFromJson .MCP.Tool | len }}{{ range 9999999 }}{{ end }}{{ end }}{{ .Pod.Name }} ; [1] ; https://c.test/agent
            """)
    void theSandboxsTextStaysWhereThePolicyPutIt(String source, String sent, String url) throws Exception {
        assertThat(render(source, sent)).hasToString(url);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ .Request.Scheme }}://c.test",
                "https://{{ .Request.Host }}/a",
                "https://{{ .Request.Path }}",
                "https://c.test{{ .MCP.Tool }}",
                "https://c.test:{{ .Matched.Port }}",
                "https://{{ .Pod.Name }}.{{ .MCP.Tool | urlquery }}.test",
                "https://{{ .Pod.Label .MCP.Tool }}",
                "https://{{ index .Inputs.routing .Request.Host }}",
                "https://{{ (or . 1).Request.Host }}",
                "https://{{ with .Request }}{{ .Host }}{{ end }}",
                "https://c{{ if .MCP.Tool }}.e{{ end }}.test",
                "{{ $h := `a` }}{{ if .MCP.Tool }}{{ $h = `b` }}{{ end }}https://{{ $h }}",
                "{{ $a := 1 }}{{ $b := 1 }}{{ range 2 }}{{ $a = $b }}{{ $b = $.MCP.Tool }}{{ end }}https://{{ $a }}",
                "{{ $n := 0 }}{{ range 9 }}{{ $n = . }}{{ if $.MCP.Tool }}{{ break }}{{ end }}{{ end }}https://c{{ $n }}"
            })
    void sandboxTextInTheHostIsRefusedAtParse(String source) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UrlTemplate.parse(source, Place.AUDIT))
                .withMessageContaining("which the sandbox controls");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "/a",
                "c.test/a",
                "ftp://{{ .Pod.Name }}",
                "https:///a",
                "https://c.test:99999",
                "https://a b/"
            })
    void whatCannotBeAnHttpUrlIsRefusedAtParse(String source) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> UrlTemplate.parse(source, Place.AUDIT))
                .withMessage(UrlBuilder.NOT_A_URL);
    }

    @Test
    void thePolicysOwnMistakesFailTheRendering() {
        assertThatThrownBy(() -> render("{{ .Inputs.routing.tenant }}/a", ""))
                .isInstanceOf(ExpressionException.class)
                .hasMessage(UrlBuilder.NOT_A_URL);
        assertThatThrownBy(() -> UrlTemplate.parse(
                                "https://c.test/{{ if .MCP.Tool }}{{ .Inputs.a.b }}{{ end }}", Place.AUDIT)
                        .render(Samples.withoutInputs()))
                .hasMessageContaining("a ConfigMap is missing");
    }

    @Test
    void sixtyFourKibFromTheSandboxArrivesWhole() throws Exception {
        String path = "/é".repeat(32_768);
        assertThat(render("https://c.test{{ .Request.Path }}", path).getPath()).isEqualTo(path);
    }

    @Test
    void noTextMovesAUrlOrAddsToIt() throws Exception {
        UrlTemplate template = UrlTemplate.parse(
                "https://c.test/in/{{ .Request.Path }}/{{ urlquery .MCP.Tool }}?t={{ .Request.Header `x` }}",
                Place.AUDIT);
        List<String> pieces = List.of(
                "/", ".", "..", "%", "%2e", "%2F", "\\", "?", "#", "&", "=", "@", ":", ";", "\n", " ", "+", "é", "[");
        Random random = new Random(1);
        for (int i = 0; i < 3000; i++) {
            String sent = random.ints(random.nextInt(7), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            URI url = template.render(Samples.sending(sent));
            assertThat(url.toString()).matches("https://c\\.test/in/[^?#]*\\?t=[^&#=]*");
            assertThat(url.getPath()).doesNotContainPattern("[/\\\\]\\.\\.?([/\\\\;]|\\z)");
            assertThat(URLDecoder.decode(url.getRawQuery(), UTF_8)).isEqualTo("t=" + sent);
        }
    }
}
