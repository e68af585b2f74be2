package dev.toolgate.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.egress.BlockedAddresses;
import java.net.Inet6Address;
import java.net.InetSocketAddress;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BlockedAddressesTest {
    private static final BlockedAddresses GUARD = new BlockedAddresses(List.of(), address -> false);

    @ParameterizedTest
    @ValueSource(
            strings = {
                "127.0.0.1",
                "127.255.0.9",
                "::1",
                "0.0.0.0",
                "0.1.2.3",
                "::",
                "169.254.169.254",
                "fe80::1",
                "224.0.0.1",
                "ff02::1",
                "255.255.255.255",
                "100.100.100.200",
                "168.63.129.16",
                "fd00:ec2::254",
                "::127.0.0.1",
                "::ffff:0:7f00:1",
                "64:ff9b::169.254.169.254",
                "64:ff9b:1::100.100.100.200",
                "2002:7f00:1::5"
            })
    void guardedAddressesAreRefusedWithTheFlagThatOpensThem(String address) {
        EgressVerdict refusal = GUARD.check(Addresses.parse(address), 80);

        assertThat(refusal.reason()).isEqualTo(Reason.GUARDED_ADDRESS);
        assertThat(refusal.denial().denial().status()).isEqualTo(403);
        assertThat(refusal.detail()).contains("--allow-destination");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {"10.0.0.1", "192.0.2.1", "100.100.100.201", "fd00::1", "2001:db8::7f00:1", "64:ff9b::192.0.2.1"})
    void otherAddressesPass(String address) {
        assertThat(GUARD.check(Addresses.parse(address), 80).allowed()).isTrue();
    }

    @Test
    void aMappedAddressFromAResolverIsJudgedAsIpv4() throws Exception {
        byte[] mapped = HexFormat.of().parseHex("00000000000000000000ffff7f000001");
        assertThat(GUARD.check(Inet6Address.getByAddress(null, mapped, 0), 80).reason())
                .isEqualTo(Reason.GUARDED_ADDRESS);
    }

    @Test
    void anAllowedRangeOpensOnlyItselfAndNeverTheGatewaysListeners() {
        InetSocketAddress listener = new InetSocketAddress(Addresses.parse("127.0.0.1"), 3128);
        BlockedAddresses guard =
                new BlockedAddresses(List.of(Cidr.parse("127.0.0.0/16"), Cidr.parse("0.0.0.0/8")), listener::equals);

        assertThat(guard.check(Addresses.parse("127.0.0.1"), 80).allowed()).isTrue();
        assertThat(guard.check(Addresses.parse("127.1.0.1"), 80).reason()).isEqualTo(Reason.GUARDED_ADDRESS);
        assertThat(guard.check(Addresses.parse("::1"), 80).reason()).isEqualTo(Reason.GUARDED_ADDRESS);
        assertThat(guard.check(Addresses.parse("127.0.0.1"), 3128).reason()).isEqualTo(Reason.OWN_LISTENER);
        assertThat(guard.check(Addresses.parse("::127.0.0.1"), 3128).reason()).isEqualTo(Reason.OWN_LISTENER);
    }
}
