package dev.toolgate.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HostTest {
    @ParameterizedTest
    @CsvSource({
        "MCP.Example.COM., mcp.example.com, false",
        "_srv.my-host, _srv.my-host, false",
        "1.2.3.example, 1.2.3.example, false",
        "192.0.2.1., 192.0.2.1, true",
        "2001:DB8:0::1, [2001:db8::1], true",
        "[::1], [::1], true",
        "[::ffff:192.0.2.1], 192.0.2.1, true"
    })
    void eachHostHasOneSpelling(String written, String spelling, boolean address) {
        assertThat(Host.parse(written)).hasToString(spelling).returns(address, Host::isAddress);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                ".",
                "a..b",
                "a.b..",
                ".a",
                "a b",
                "a/b",
                "user@a",
                "a%2eb",
                "bücher.example",
                "\u212a.example",
                "127.1",
                "2130706433",
                "0x7f000001",
                "0177.0.0.1",
                "1.2.3.256",
                "１.2.3.4",
                "[fe80::1%eth0]",
                "[::1",
                "[a.example]"
            })
    void whatResolversCouldReadInSeveralWaysIsRefused(String written) {
        assertThatThrownBy(() -> Host.parse(written)).isInstanceOf(IllegalArgumentException.class);
    }

    @Test
    void namesAndLabelsKeepToTheLengthsOfDns() {
        String longest = ("a".repeat(63) + ".").repeat(3) + "a".repeat(61);
        assertThat(Host.parse(longest + ".").text()).isEqualTo(longest);
        assertThatThrownBy(() -> Host.parse(longest + "a")).isInstanceOf(IllegalArgumentException.class);
        assertThatThrownBy(() -> Host.parse("a".repeat(64))).isInstanceOf(IllegalArgumentException.class);
    }
}
