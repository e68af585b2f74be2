package dev.toolgate.expression;

import static dev.toolgate.expression.Samples.FACTS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class CelTest {
    @ParameterizedTest
    @ValueSource(
            strings = {
                "request.host == 'api.test' && request.port == 443 && request.path == '/v1/a b'",
                "request.method == 'POST' && request.scheme == 'https'",
                "request.headers['x-team'] == 'Blue' && request.queryParams.q == '1' && !('x' in request.headers)",
                "pod.name == 'agent' && pod.namespace == 'team' && pod.ip == '10.0.0.7' && has(pod.labels.app)",
                "profile.name == 'guard' && profile.namespace == 'policies' && rule.name == 'no-delete'",
                "inputs.routing.tenant == 'acme' && !has(inputs.other)",
                "result in ['blocked', 'error'] && response.status == 0",
                "mcp.method == 'tools/call' && mcp.tool.startsWith('drop') && decision.id == 'd-1' && decision.reason != ''",
                "cel.bind(parts, request.host.split('.'), parts[1].upperAscii() == 'TEST')",
                "sets.contains([1, 2], [2]) && [3, 1, 3].distinct().sort() == [1, 3] && lists.range(2) == [0, 1]",
                "json.decode('{\"a\": [1, null]}').a[0] == 1 && json.decode('[null]')[0] == null && json.decode('2') > 1",
                "request.path.matches('^/v[0-9]{1,3}/') && '%.1f'.format([0.5]) == '0.5'",
                "request.headers['absent'] == 'x' || true"
            })
    void aConditionReadsEveryVariableAndExtension(String source) throws Exception {
        assertThat(Cel.condition(source, Place.AUDIT).evaluate(FACTS)).isTrue();
    }

    @Test
    void aCredentialPicksHeadersAndRewritesThem() throws Exception {
        assertThat(Cel.names("request.headers.filter(h, request.headers[h].contains('KEY'))", Place.CREDENTIAL)
                        .evaluate(FACTS))
                .containsExactly("x-key");
        assertThat(Cel.names("[]", Place.COMMON).evaluate(FACTS)).isEmpty();
        assertThat(Cel.text("header.name + header.value.replace('KEY', token)", Place.CREDENTIAL)
                        .evaluate(FACTS))
                .isEqualTo("x-keya s3cret");
    }

    @Test
    void aValueIsPlainJson() throws Exception {
        Object value = Cel.value("{'a': [1, 2.5, null, true, json.decode('3'), 4u], 'r': rule}", Place.COMMON)
                .evaluate(FACTS);
        assertThat(new JsonMapper().writeValueAsString(value))
                .isEqualTo("{\"a\":[1,2.5,null,true,3,4],\"r\":{\"name\":\"no-delete\"}}");
        assertThat(Cel.value("null", Place.COMMON).evaluate(FACTS)).isNull();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"{1: 2}", "[b'a']", "0.0 / 0.0", "json.decode('{} x')", "json.decode('')", "pod.labels.absent"})
    void aValueThatIsMissingOrNotJsonFails(String source) {
        assertThatThrownBy(() -> Cel.value(source, Place.COMMON).evaluate(FACTS))
                .isInstanceOf(ExpressionException.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            request.hots == 'a'      | undefined field 'hots'
            token == 'a'             | undeclared reference to 'token'
            request.port == 'a'      | no matching overload
            request.host             | the result is string, but must be bool
            request.host ==          | line 1:
            request.path.matches('(') | missing closing )
            """)
    void aMistakeIsOneLineAtCompile(String source, String message) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cel.condition(source, Place.AUDIT))
                .withMessageContaining(message)
                .withMessageNotContaining("\n");
    }

    @Test
    void aDynamicResultIsCheckedWhenItIsKnown() {
        assertThatThrownBy(() -> Cel.names("json.decode('[1]')", Place.COMMON).evaluate(FACTS))
                .hasMessage("the result is not a list of strings");
    }

    @Test
    void aMissingConfigMapFailsOnlyWhatReadsInputs() throws Exception {
        assertThat(Cel.text("pod.name", Place.COMMON).evaluate(Samples.withoutInputs()))
                .isEqualTo("agent");
        assertThatThrownBy(() -> Cel.condition("has(inputs.a)", Place.COMMON).evaluate(Samples.withoutInputs()))
                .isInstanceOf(ExpressionException.class)
                .hasMessageContaining("a ConfigMap is missing");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            pod.labels[token]          | no such key
            string(int(token))         | bad format
            json.decode(token)         | the text is not JSON
            token.substring(99)        | a function failed
            """)
    void aCredentialsFailureHoldsNoValue(String source, String message) {
        assertThatThrownBy(() -> Cel.text(source, Place.CREDENTIAL).evaluate(FACTS))
                .isInstanceOf(ExpressionException.class)
                .hasMessage(message)
                .hasNoCause();
        assertThat(FACTS.toString()).doesNotContain(Samples.TOKEN);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "lists.range(900000).map(a, lists.range(900000))",
                "lists.range(9999).all(a, lists.range(9999).all(b, true)) || true",
                "lists.range(2000000000)",
                "request.path.replace('', request.path)",
                "request.path.split('').join(request.path)",
                "lists.range(50000).distinct()",
                "sets.intersects(lists.range(50000), lists.range(50000).map(i, -1))",
                "request.path.matches(request.path)",
                "'a'.matches('a{999}(?i){999}' + r'\\Q\\E{999}')",
                "lists.range(5000).exists(i, 'a'.matches('(?i)' + '[\u0100-\uffff]'))",
                "request.path.contains(request.path.substring(30000) + 'b')",
                "'%.999999999f'.format([1.0])",
                "cel.bind(a, lists.range(999), cel.bind(b, a.map(i, a), cel.bind(c, a.map(i, b), c == a.map(i, b))))",
                "cel.bind(a, lists.range(999), cel.bind(b, a.map(i, a), a.map(i, b)))"
            })
    void runawayWorkMeetsTheCostLimit(String source) {
        assertThatThrownBy(() -> Cel.value(source, Place.COMMON).evaluate(Samples.sending("a".repeat(65_536))))
                .isInstanceOf(ExpressionException.class)
                .hasMessage("the cost limit was exceeded");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "request.path.lowerAscii().replace('/', '%2F').size() > 65536",
                "request.path.split('/').filter(part, part != '').join('-').endsWith('a')",
                "request.path.matches('^(/[a-z0-9_-]+)+$')",
                "request.headers.exists(name, request.headers[name].contains('a/a'))"
            })
    void sixtyFourKibFromTheSandboxIsWithinTheLimit(String source) throws Exception {
        assertThat(Cel.condition(source, Place.COMMON).evaluate(Samples.sending("/a".repeat(32_768))))
                .isTrue();
    }

    @Test
    void expressionsAreEqualWhenSourceAndPlaceAre() {
        assertThat(Cel.text("pod.ip", Place.AUDIT))
                .isEqualTo(Cel.text("pod.ip", Place.AUDIT))
                .hasSameHashCodeAs(Cel.text("pod.ip", Place.AUDIT))
                .isNotEqualTo(Cel.text("pod.ip", Place.COMMON));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'\u00e9'.matches(r'(?i)[\\x{80}-\\x{FFFF}]')",
                "matches('\u00e9', r'(?i)[\\x{80}-' + r'\\x{FFFF}]')",
                "!'a'.matches('(?i)' + '\u1C80')"
            })
    void patternsThatFoldNewLettersReturn(String source) throws Exception {
        assertThat(Cel.condition(source, Place.COMMON).evaluate(FACTS)).isTrue();
    }

    @Test
    void aTypeThatDoublesAtEachStepIsRefused() throws Exception {
        assertThat(Cel.condition("[1]" + ".map(x, {x: x})".repeat(6) + ".size() == 1", Place.COMMON)
                        .evaluate(FACTS))
                .isTrue();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cel.value("[1]" + ".map(x, {x: x})".repeat(40), Place.COMMON))
                .withMessageContaining("a key that is not a constant");
    }

    @Test
    void onlyConstantsMayComeByTheTenThousand() throws Exception {
        assertThat(Cel.condition("1 in [" + "0,".repeat(10_000) + "1]", Place.COMMON)
                        .evaluate(FACTS))
                .isTrue();
        assertThatIllegalArgumentException()
                .isThrownBy(() -> Cel.value("[" + "[]+[],".repeat(10_000) + "1]", Place.COMMON))
                .withMessageContaining("more than 4000 terms");
    }
}
