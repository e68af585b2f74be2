package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.Base64;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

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
}
