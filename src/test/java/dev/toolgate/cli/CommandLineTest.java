package dev.toolgate.cli;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandLineTest {
    @TempDir
    Path folder;

    private final StringWriter out = new StringWriter();
    private final StringWriter err = new StringWriter();

    private int run(Map<String, String> environment, String... arguments) {
        return Toolgate.run(List.of(arguments), environment, new PrintWriter(out, true), new PrintWriter(err, true));
    }

    @Test
    void theDemoShowsThatOnlyTheAllowedCallArrived() {
        assertThat(run(Map.of(), "demo")).isZero();
        assertThat(out.toString())
                .containsPattern("received:\\s+tools/call read_file\\s+The gateway")
                .contains("403");
    }

    @Test
    void anInvalidPolicyExitsWithEveryError() throws IOException {
        Files.writeString(
                folder.resolve("p.yaml"),
                Stage.ALLOW_LIST.replace("toolNames", "toolName").replace("paths", "path"));

        assertThat(run(Map.of(), "serve", "--policy", folder.toString())).isEqualTo(2);
        assertThat(err.toString()).contains("p.yaml:12", "did you mean toolNames?", "did you mean paths?");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            --listen=3128                 | --listen
            --listen=example.com:1        | is not ADDRESS:PORT
            --max-body-size=1MB           | 32MiB
            --max-streams-per-caller=0    | above zero
            --head-timeout=30             | 30s
            --resolve=a.test              | HOST=ADDRESS
            --allow-destination=10.0.0.0/33 | from 0 to 32
            --assume-mcp-version=1999     | 2025-11-25
            --ca-key=k.pem                | go together
            --upstream-ca=absent.pem      | absent.pem
            --upstream-proxy=socks://u:s3cret@p | must be http://
            --polcy=x                     | --policy
            """)
    void aBadFlagExitsWithItsCause(String flag, String cause) {
        assertThat(run(Map.of(), "serve", "--policy=" + folder, "--state=" + folder.resolve(".state"), flag))
                .isEqualTo(2);
        assertThat(err.toString()).contains(cause).doesNotContain("\tat ", "s3cret");
    }

    @Test
    void aPortInUseIsNamed() throws IOException {
        try (ServerSocket taken = new ServerSocket(0, 1, Stage.LOOPBACK)) {
            String address = "127.0.0.1:" + taken.getLocalPort();
            assertThat(run(
                            Map.of(),
                            "serve",
                            "--policy=" + folder,
                            "--state=" + folder.resolve(".state"),
                            "--admin-listen=127.0.0.1:0",
                            "--listen=" + address))
                    .isEqualTo(2);
            assertThat(err.toString()).contains("cannot listen on " + address);
        }
    }

    @Test
    void theEnvironmentSuppliesOnlyTheFlagsThatAreAbsent() {
        Map<String, String> environment = Map.of(
                "TOOLGATE_POLICY",
                "a, b",
                "TOOLGATE_LISTEN",
                "127.0.0.1:1",
                "TOOLGATE_DENY_UNREADABLE",
                "true",
                "TOOLGATE_STATE",
                "");

        assertThat(Environment.added(List.of("serve", "--listen", "127.0.0.1:2"), environment))
                .containsExactlyInAnyOrder(
                        "serve", "--policy=a", "--policy=b", "--deny-unreadable=true", "--listen", "127.0.0.1:2");
        assertThat(run(Map.of("TOOLGATE_MAX_BODY_SIZE", "lots"), "serve")).isEqualTo(2);
        assertThat(err.toString()).contains("--max-body-size", "lots");
    }

    @Test
    void noCommandIsBadUsageAndHelpIsNot() {
        assertThat(run(Map.of())).isEqualTo(2);
        assertThat(run(Map.of(), "serve", "--help")).isZero();
        assertThat(out.toString()).contains("--policy", "Default: 32MiB");
    }
}
