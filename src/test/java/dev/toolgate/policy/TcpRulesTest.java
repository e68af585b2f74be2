package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.rule;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Resolution;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class TcpRulesTest {
    private static final Authority HOST = Authority.parse("a.test:443");

    private static String profile(int priority, String actions, String tcp) {
        return object(
                "SecurityProfile",
                "name: p" + priority + ", namespace: team",
                "selector: {}, priority: %d, rules: [%s], tcpRules: [%s]"
                        .formatted(
                                priority,
                                actions == null ? "" : rule("r", "domains: [a.test]", actions),
                                tcp == null
                                        ? ""
                                        : "{name: t, action: " + tcp + ", match: [{cidrs: ['::ffff:10.0.0.0/104']}]}"));
    }

    private static Progress judge(String yaml, Message message, boolean viaProxy, String... addresses) {
        Resolution found =
                new Resolution(Stream.of(addresses).map(Addresses::parse).toList(), viaProxy);
        return Engine.evaluate(policy(yaml), message, Known.NOTHING.with(new Need.Addresses(HOST.host()), found));
    }

    private static String outcome(String yaml, Message message) {
        return judge(yaml, message, false, "10.1.1.1") instanceof Progress.Done done
                ? done.verdict().decision().reason().code()
                : "inspect";
    }

    private static Message get() {
        return new Message.Http(Policies.request("GET", "a.test", "/"), true);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
                                   | Allow | block: {}    |      | tcp_allowed | tcp_allowed     | tcp_allowed
                                   | Deny  | bypass: true |      | tcp_denied  | tcp_denied      | tcp_denied
        block: {}                  | Allow |              |      | block       | inspect         | not_inspectable
        bypass: true               | Deny  |              |      | bypass      | inspect         | tcp_denied
        bypass: true               |       |              | Deny | bypass      | inspect         | tcp_denied
        headerManipulation: {}     | Deny  |              |      | tcp_denied  | inspect         | tcp_denied
        tls: {action: Passthrough} | Deny  |              |      | tcp_denied  | tls_passthrough | tcp_denied
                                   | Allow |              | Deny | tcp_allowed | tcp_allowed     | tcp_allowed
        """)
    void theFirstMatchEndsTheChain(
            String first, String firstTcp, String second, String secondTcp, String http, String tls, String bytes) {
        String yaml = profile(1, first, firstTcp) + profile(2, second, secondTcp);

        assertThat(List.of(
                        outcome(yaml, get()),
                        outcome(yaml, new Message.Tunnel(HOST, true)),
                        outcome(yaml, new Message.Tunnel(HOST, false))))
                .containsExactly(http, tls, bytes);
    }

    @Test
    void tlsWithNoNameIsInspectedOnlyIfSomeRuleComesFirst() {
        Authority bare = Authority.parse("10.1.1.1:443");
        Known known = Known.NOTHING.with(
                new Need.Addresses(bare.host()),
                new Resolution(List.of(bare.host().address()), false));
        String rule = "headerManipulation: {}";

        assertThat(Engine.evaluate(
                        policy(profile(1, null, "Allow") + profile(2, rule, null)),
                        new Message.Tunnel(bare, true),
                        known))
                .isInstanceOf(Progress.Done.class);
        assertThat(Engine.evaluate(policy(profile(1, rule, "Allow")), new Message.Tunnel(bare, true), known))
                .isInstanceOf(Progress.Inspect.class);
    }

    @Test
    void anAllowSkipsNoGuardAndNoTrafficPolicy() {
        String allow = profile(1, null, "Allow");
        String guard = object("ToolGuard", "name: g, namespace: team", "selector: {}, match: [{domains: [a.test]}]");

        assertThat(outcome(allow + guard, new Message.Tunnel(HOST, true))).isEqualTo("inspect");
        assertThat(outcome(allow + guard, new Message.Tunnel(HOST, false))).isEqualTo("not_inspectable");
        assertThat(((Progress.Needs) judge(allow + guard, get(), false, "10.1.1.1")).need())
                .isEqualTo(Need.BODY);
        assertThat(outcome(
                        allow + object("TrafficPolicy", "name: t, namespace: team", "selector: {}, egress: {}"), get()))
                .isEqualTo("no_traffic_rule");
    }

    @Test
    void onlyAddressesWithTheSameFateAreDialled() {
        String allow = profile(1, null, "Allow") + profile(2, "block: {}", null);
        String deny = profile(1, null, "Deny");
        String[] mixed = {"10.1.1.1", "192.0.2.1", "64:ff9b::10.1.1.1"};

        assertThat(((Route) judge(allow, get(), false, mixed).known().routing()).addresses())
                .containsExactly(Addresses.parse("10.1.1.1"));
        assertThat(((Route) judge(deny, get(), false, mixed).known().routing()).addresses())
                .containsExactly(Addresses.parse("192.0.2.1"));
        assertThat(List.of(allow, deny))
                .allSatisfy(yaml -> assertThat(((Progress.Done) judge(yaml, get(), true, mixed)).verdict())
                        .isInstanceOf(Verdict.Deny.class));
    }
}
