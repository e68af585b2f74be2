package dev.toolgate.sandbox.lockdown;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Stage;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NetworkPolicyProbeTest {
    @ParameterizedTest
    @CsvSource({
        "true, false, 0, PASS: NetworkPolicy is enforced",
        "true, true, 1, FAIL: NetworkPolicy is not enforced",
        "false, false, 1, FAIL: cannot reach the gateway"
    })
    void itPassesOnlyIfTheAllowedPortAloneConnects(
            boolean allowedOpen, boolean deniedOpen, int exitCode, String verdict) throws Exception {
        try (Socket closed = new Socket();
                ServerSocket open = new ServerSocket(0, 50, Stage.LOOPBACK)) {
            closed.bind(new InetSocketAddress(Stage.LOOPBACK, 0));
            StringWriter printed = new StringWriter();
            PrintWriter out = new PrintWriter(printed, true);
            List<String> command = List.of(
                    "try-network-policy",
                    Stage.LOOPBACK.getHostAddress(),
                    "--patience=1ms",
                    "--allowed-port=" + (allowedOpen ? open.getLocalPort() : closed.getLocalPort()),
                    "--denied-port=" + (deniedOpen ? open.getLocalPort() : closed.getLocalPort()));

            assertThat(Toolgate.run(command, Map.of(), out, out)).isEqualTo(exitCode);
            assertThat(printed.toString()).startsWith(verdict);
        }
    }
}
