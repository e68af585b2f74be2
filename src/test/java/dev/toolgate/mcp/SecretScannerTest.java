package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.json.JsonMapper;

class SecretScannerTest {
    private static final SecretScanner SCANNER =
            SecretScanner.KNOWN_FORMATS.with(List.of("held/value+of\"mine", "short"));

    static Stream<String> secrets() {
        return Stream.of(
                "AKIA" + "IOSFODNN7EXAMPLE",
                "ghp_" + "x".repeat(36),
                "github_pat_" + "1a_".repeat(27),
                "glpat-" + "x".repeat(20),
                "xoxb-" + "1234567890-abcdefghij",
                "sk-ant-api03-" + "a-_1".repeat(20),
                "sk-proj-" + "a".repeat(60),
                "sk-" + "aB1".repeat(16),
                "AIza" + "x".repeat(35),
                "hf_" + "x".repeat(34),
                "held/value+of\"mine",
                "held%2Fvalue%2Bof%22mine");
    }

    @ParameterizedTest
    @MethodSource("secrets")
    void aSecretIsTakenOutAtEachLevelOfNestedJson(String secret) {
        String text = "é\n" + secret + " and\t" + secret;
        String wanted = "é\n[REDACTED] and\t[REDACTED]";
        for (int level = 0; level < 3; level++) {
            text = JsonRpc.quoted(text);
            wanted = JsonRpc.quoted(wanted);
            assertThat(SCANNER.clean(text)).isEqualTo(wanted);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "u:", "us:", "use:"})
    void aHeldCredentialIsFoundInBase64(String before) {
        assertThat(SCANNER.redact(Base64.getEncoder().encode((before + "held/value+of\"mine").getBytes(UTF_8))))
                .isNotNull();
    }

    @Test
    void aPrivateKeyGoesWholeAndEndsWithItsString() {
        String key = "-----BEGIN RSA PRIVATE KEY-----\\nMIIEow+/\\nAAAA==\\n";
        assertThat(SCANNER.clean("[\"" + key + "-----END RSA PRIVATE KEY-----\\nrest\",\"" + key + "\",1]"))
                .isEqualTo("[\"-----[REDACTED]-----\\nrest\",\"-----[REDACTED]\",1]");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "123e4567-e89b-12d3-a456-426614174000",
                "da39a3ee5e6b4b0d3255bfef95601890afd80709",
                "short",
                "task-proj-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa",
                "sk-learn-is-a-library-for-machine-learning",
                "-----BEGIN PUBLIC KEY-----MIIB",
                "\"-----BEGIN PRIVATE KEY-----\"",
                "EURASIAAAAAAAAAAAAAAAAA",
                "\\",
                "\\u00"
            })
    void idsHashesAndWordsPass(String text) {
        assertThat(SCANNER.clean(text)).isEqualTo(text);
    }

    @Test
    void aLargeImagePasses() {
        byte[] image = new byte[8 << 20];
        new Random(1).nextBytes(image);
        assertThat(SCANNER.redact(Base64.getEncoder().encode(image))).isNull();
    }

    @ParameterizedTest
    @ValueSource(strings = {"%3Da%2Fb~c!%2B", "%3Da%2Fb%7Ec%21%2B", "%3Da/b~c%21%2B", "%3da%2fb~c%21%2b"})
    void aHeldCredentialIsFoundWhicheverEncoderWroteItsUrl(String spelling) {
        SecretScanner scanner = SecretScanner.KNOWN_FORMATS.with(List.of("key=a/b~c!+"));

        assertThat(scanner.clean("?k=key" + spelling + "&x")).isEqualTo("?k=[REDACTED]&x");
    }

    @Test
    void anEscapeBeyondAsciiHidesNothing() {
        SecretScanner scanner = SecretScanner.KNOWN_FORMATS.with(List.of("pässwörter"));

        assertThat(scanner.clean("\\uff1ask-proj-" + "a".repeat(60))).isEqualTo("\\uff1a[REDACTED]");
        assertThat(scanner.clean("p\\u00e4ssw\\u00f6rter p\\u00E4ssw\\u00F6rter"))
                .isEqualTo("[REDACTED] [REDACTED]");
    }

    @Test
    void aNumberThatHoldsASecretBecomesAString() {
        SecretScanner scanner = SecretScanner.KNOWN_FORMATS.with(List.of("12345678"));

        assertThat(scanner.clean("{\"a\\\"\":-9123456780123456780.5,\"b\":\"x:12345678,\",\"c\":[12345678]}"))
                .isEqualTo("{\"a\\\"\":\"[REDACTED]\",\"b\":\"x:[REDACTED],\",\"c\":[\"[REDACTED]\"]}");
        assertThat(scanner.clean("pin 912345678")).isEqualTo("pin 9[REDACTED]");
    }

    @Test
    void escapesAreResolvedAsAParserWouldAtAnyOffset() {
        Random random = new Random(1);
        List<String> pieces = List.of("a", "word of text", "]", "\\\\", "\\n", "\\\"", "\\/", "\\u0041", "\\u005c");
        for (int round = 0; round < 2000; round++) {
            String json = random.ints(random.nextInt(12), 0, pieces.size())
                    .mapToObj(pieces::get)
                    .collect(Collectors.joining());
            Unescaped text = new Unescaped(json.getBytes(UTF_8), json.length());

            assertThat(new String(text.bytes, 0, text.length, UTF_8))
                    .isEqualTo(JsonMapper.shared().readTree('"' + json + '"').stringValue());
        }
    }
}
