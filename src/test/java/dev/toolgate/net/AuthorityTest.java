package dev.toolgate.net;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class AuthorityTest {
    @ParameterizedTest
    @CsvSource({
        "A.test, a.test:443",
        "a.test:, a.test:443",
        "a.test:0080, a.test:80",
        "[::1], [::1]:443",
        "[::1]:65535, [::1]:65535"
    })
    void aMissingPortIsTheDefault(String written, String meant) {
        assertThat(Authority.parse(written, 443)).hasToString(meant);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "a.test",
                ":80",
                "a.test:65536",
                "a.test:4294967376",
                "a.test:+80",
                "a.test:-1",
                "u:p@a.test:80",
                "::1:80",
                "[::1]x:80"
            })
    void anythingButAHostAndAPortIsRefused(String written) {
        assertThatThrownBy(() -> Authority.parse(written)).isInstanceOf(IllegalArgumentException.class);
    }
}
