package dev.toolgate.dns;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Host;
import java.util.List;
import org.junit.jupiter.api.Test;

class SearchListTest {
    private static List<String> candidates(String resolvConf, String name) {
        return SearchList.parse(resolvConf).candidates(Host.parse(name)).stream()
                .map(Host::text)
                .toList();
    }

    @Test
    void aNameWithFewerDotsThanNdotsIsTriedAsTypedLast() {
        String conf = "nameserver 10.96.0.10\r\nsearch A.local.\tb.local # c.local\r\noptions edns0 ndots:2\r\n";

        assertThat(candidates(conf, "x.y")).containsExactly("x.y.a.local", "x.y.b.local", "x.y");
        assertThat(candidates(conf, "x.y.z")).containsExactly("x.y.z", "x.y.z.a.local", "x.y.z.b.local");
    }

    @Test
    void theLastOfSearchAndDomainCounts() {
        assertThat(candidates("search a.local\ndomain b.local\n", "x")).containsExactly("x.b.local", "x");
        assertThat(candidates("search a.local\nsearch .\n", "x")).containsExactly("x");
    }

    @Test
    void aCompletionThatWouldBeTooLongIsLeftOut() {
        String longest = "x.".repeat(126) + "x";

        assertThat(candidates("search a.local", longest)).containsExactly(longest);
    }
}
