package dev.toolgate.proxy.dns;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;

class StandInsTest {
    private final StandIns standIns = new StandIns();

    @Test
    void anAddressLeadsBackToItsNameUntilAllAreTaken() {
        InetSocketAddress first = new InetSocketAddress(standIns.of(Host.parse("first.test")), 22);
        assertThat(standIns.of(Host.parse("first.test"))).isEqualTo(first.getAddress());
        assertThat(standIns.named(first)).hasToString("first.test:22");
        assertThat(standIns.named(new InetSocketAddress(Addresses.parse("192.0.2.1"), 22)))
                .hasToString("192.0.2.1:22");

        for (int i = 1; i <= StandIns.SIZE; i++) {
            standIns.of(Host.parse("n" + i + ".test"));
        }
        assertThat(standIns.named(first)).hasToString("n" + StandIns.SIZE + ".test:22");
    }
}
