package dev.toolgate.expression;

import static dev.toolgate.expression.Samples.FACTS;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

class TemplateTest {
    private static String render(String source, Facts facts) throws ExpressionException {
        return Template.parse(source, Place.AUDIT).render(facts);
    }

    /** Go wrote the outputs, and scripts/check-templates asks it again. */
    static Stream<JsonNode> goCases() throws IOException {
        try (InputStream in = TemplateTest.class.getResourceAsStream("go-templates.jsonl")) {
            return new String(in.readAllBytes(), UTF_8).lines().map(new JsonMapper()::readTree);
        }
    }

    @ParameterizedTest
    @MethodSource("goCases")
    void aTemplateRendersOrFailsAsInGo(JsonNode expected) {
        String source = expected.get("template").asString();
        String output;
        try {
            output = render(source, FACTS);
        } catch (ExpressionException | IllegalArgumentException e) {
            assertThat(e.getMessage()).as(source).matches("line \\d+: .+");
            output = null;
        }
        assertThat(output).as(source).isEqualTo(expected.get("output").stringValue(null));
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            {{ .Request.Hots }}                            ; Request has no field Hots ; did you mean Host?
            {{ with .Pod }}{{ .name }}{{ end }}            ; Pod has no field name     ; did you mean Name?
            {{ $r := $.Request }}{{ $r.Heder "a" }}        ; has no field Heder        ; did you mean Header?
            {{ if false }}{{ .Token }}{{ end }}            ; has no field Token        ; expected one of Request, Pod
            {{ range .Pod.Labels }}{{ .Result }}{{ end }}  ; a string value            ; has no field Result
            {{ .Result | uper }}                           ; unknown function uper     ; did you mean upper?
            {{ .Request.Header }}                          ; Header takes 1 argument   ; not 0
            {{ replace "a" .Result }}                      ; replace takes 3 arguments ; not 2
            {{ .Pod.Labels.my-app }}                       ; key with a hyphen         ; index
            {{ template "a" }}                             ; template                  ; is not supported
            """)
    void aMistakeIsRefusedAtParseWithItsLine(String source, String problem, String help) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Template.parse("\n" + source, Place.AUDIT))
                .withMessageStartingWith("line 2: ")
                .withMessageContainingAll(problem, help);
    }

    @Test
    void deepNestingIsRefusedAndLongTextIsNot() throws Exception {
        for (String source :
                List.of("{{" + "(".repeat(9999) + "}}", "{{if 1}}".repeat(9999), "{{1" + "|not".repeat(9999) + "}}")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> Template.parse(source, Place.COMMON))
                    .withMessageContaining("deep");
        }
        assertThat(render("{{\"" + "a\\n".repeat(30_000) + "\"}}", FACTS)).hasSize(60_000);
    }

    @Test
    void aCredentialReadsItsTokenAndHeader() throws Exception {
        assertThat(Template.parse("{{ .Header.Name }}: {{ .Header.Value | replace \"KEY\" .Token }}", Place.CREDENTIAL)
                        .render(FACTS))
                .isEqualTo("x-key: a s3cret");
    }

    @ParameterizedTest
    @CsvSource(delimiter = ';', textBlock = """
            {{ .Token | upper | fail }}   ; line 1: fail: the template gave up
            {{ mustFromJson .Token }}     ; line 1: mustFromJson: the text is not JSON
            {{ index "" (len .Token) }}   ; line 1: index: index out of range
            """)
    void aCredentialsFailureHoldsNoValue(String source, String message) {
        assertThatThrownBy(() -> Template.parse(source, Place.CREDENTIAL).render(FACTS))
                .isInstanceOf(ExpressionException.class)
                .hasMessage(message)
                .hasNoCause();
    }

    @Test
    void aWidthTooLongToReadFails() {
        assertThatThrownBy(() -> render("{{ printf `%22222222s` `a` }}", FACTS)).hasMessageContaining("six digits");
    }

    @Test
    void theSandboxsTextInAFailureStaysOnOneLine() {
        assertThatThrownBy(() -> render("{{ fail .MCP.Tool }}", Samples.sending("a\n\033[2J")))
                .hasMessage("line 1: fail: the template gave up: a\\n\\x1b[2J");
    }

    @Test
    void aMissingConfigMapFailsOnlyWhatReadsInputs() throws Exception {
        assertThat(render("{{ or .Pod.Name .Inputs.a.b }}", Samples.withoutInputs()))
                .isEqualTo("agent");
        assertThatThrownBy(() -> render("{{ .Inputs.a.b | default 1 }}", Samples.withoutInputs()))
                .hasMessageContaining("a ConfigMap is missing");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ range 9000000000000 }}{{ end }}",
                "{{ $x := .MCP.Tool }}{{ range 99 }}{{ $x = print $x $x }}{{ end }}",
                "{{ range 99 }}{{ $.MCP.Tool }}{{ end }}",
                "{{ replace `` .MCP.Tool .MCP.Tool }}",
                "{{ splitList `` .MCP.Tool | join .MCP.Tool }}",
                "{{ printf (replace `a` `%[1]s` .MCP.Tool) .MCP.Tool }}",
                "{{ printf `%999999.999999f` 1.0 }}"
            })
    void runawayWorkMeetsTheCostLimit(String source) {
        assertThatThrownBy(() -> render(source, Samples.sending("a".repeat(65_536))))
                .isInstanceOf(ExpressionException.class)
                .hasMessageEndingWith("the cost limit was exceeded");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{{ .Request.Path | lower | trim | replace `/` `//` | urlquery | printf `%q` }}",
                "{{ json . }}",
                "{{ range splitList `/` .Request.Path }}{{ if . }}{{ upper . }}-{{ end }}{{ end }}"
            })
    void sixtyFourKibFromTheSandboxIsWithinTheLimit(String source) throws Exception {
        assertThat(render(source, Samples.sending("/<".repeat(32_768))).length())
                .isGreaterThanOrEqualTo(65_536);
    }

    @Test
    void templatesAreEqualWhenSourceAndPlaceAre() {
        assertThat(Template.parse("a", Place.AUDIT))
                .isEqualTo(Template.parse("a", Place.AUDIT))
                .hasSameHashCodeAs(Template.parse("a", Place.AUDIT))
                .isNotEqualTo(Template.parse("a", Place.COMMON));
    }

    @Test
    void noClassOfCelLoadsUntilAnExpressionIsCompiled() throws Exception {
        List<String> loaded = new ArrayList<>();
        URL[] product = {Template.class.getProtectionDomain().getCodeSource().getLocation()};
        try (URLClassLoader loader = new URLClassLoader(product, getClass().getClassLoader()) {
            @Override
            protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
                loaded.add(name);
                Class<?> known = findLoadedClass(name);
                return known != null
                        ? known
                        : name.startsWith("dev.toolgate.") ? findClass(name) : super.loadClass(name, resolve);
            }
        }) {
            Class<?> place = loader.loadClass(Place.class.getName());
            Object common = place.getEnumConstants()[0];
            Class<?> cel = Class.forName(Cel.class.getName(), true, loader);
            loader.loadClass(UrlTemplate.class.getName())
                    .getMethod("parse", String.class, place)
                    .invoke(null, "https://c.test/{{ json .Pod }}", common);
            assertThat(loaded).noneMatch(name -> name.startsWith("dev.cel."));

            cel.getMethod("condition", String.class, place).invoke(null, "true", common);
            assertThat(loaded).anyMatch(name -> name.startsWith("dev.cel."));
        }
    }
}
