package dev.toolgate.enforce;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.Set;
import org.junit.jupiter.api.Test;

class OpenCallsTest {
    @Test
    void idsCountAgainstTheirCallersShare() {
        InetAddress caller = Addresses.parse("127.0.0.2");
        Request post = new Request("POST", "https", Authority.parse("mcp.example.com", 443), "/mcp", Headers.of());
        String id = "\"" + "i".repeat(1000) + "\"";
        OpenCalls calls = new OpenCalls();

        for (int i = 0; i < 600; i++) {
            calls.add(caller, new OpenCalls.Call(id, null, post, Set.of(), false));
        }

        assertThat(calls.find(caller, id, post)).hasSizeBetween(200, 260);
    }
}
