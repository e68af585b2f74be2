package dev.toolgate.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.tls.CertificateAuthority;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class AuthoritiesTest {
    @Test
    void whatHeldPodsAreGivenFollowsTheFiles(@TempDir Path folder) throws Exception {
        Path state = folder.resolve("state");
        Path nextState = folder.resolve("next");
        String old = CertificateAuthority.openOrCreate(state).pem();
        String next = CertificateAuthority.openOrCreate(nextState).pem();
        Path published = Files.writeString(folder.resolve("published.pem"), old);
        ServeCommand flags = new ServeCommand();
        Toolgate.commandLine(flags).parseArgs("--node=a", "--state=" + state, "--pod-ca=" + published);

        try (Authorities authorities = new Authorities(flags)) {
            Supplier<String> given = authorities.forPods(List.of());
            assertThat(given.get()).isEqualTo(old);

            Files.writeString(published, old + next);
            authorities.reload();
            assertThat(given.get()).isEqualTo(old + next);

            for (String file : List.of("ca.pem", "ca-key.pem")) {
                Files.write(state.resolve(file), Files.readAllBytes(nextState.resolve(file)));
            }
            Files.writeString(published, next);
            authorities.reload();
            assertThat(given.get()).isEqualTo(next);
        }
    }
}
