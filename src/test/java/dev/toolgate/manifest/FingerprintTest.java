package dev.toolgate.manifest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class FingerprintTest {
    static List<Path> examples() throws IOException {
        try (Stream<Path> files = Files.walk(Path.of("examples"))) {
            return files.filter(file -> Files.isRegularFile(file) && !file.endsWith("pods.yaml"))
                    .sorted()
                    .toList();
        }
    }

    /** It names a policy's version in the log, so it must hold nothing that differs between two processes. */
    @ParameterizedTest
    @MethodSource("examples")
    void itSaysOnlyWhatTheManifestSays(Path example) throws IOException {
        String text = Files.readString(example);

        assertThat(of(text))
                .isNotEmpty()
                .isEqualTo(of("# moved down a line\n" + text))
                .noneMatch(fingerprint ->
                        fingerprint.contains("Lambda") || fingerprint.matches("(?s).*@\\p{XDigit}{5}.*"));
    }

    @Test
    void anEditedAuditEntryChangesIt() throws IOException {
        String text = Files.readString(Path.of("examples/audited-agent/profile.yaml"));

        assertThat(of(text.replace(".Decision.Reason", ".Decision.ID"))).isNotEqualTo(of(text));
    }

    private static List<String> of(String manifests) {
        return ManifestFile.ofYaml("policy.yaml", manifests.getBytes(UTF_8)).objects().stream()
                .filter(Policy.class::isInstance)
                .map(policy -> Fingerprint.withAudits((Policy) policy))
                .toList();
    }
}
