package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.profile;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Dns;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A rule on a host holds however the caller writes that host, and whatever DNS fails to say. */
class OtherNamesTest {
    private static final String FULL = "mcp.tools.svc.cluster.local";
    private static final String SEARCH = "--dns-search=toolgate.svc.cluster.local,svc.cluster.local,cluster.local";

    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private Dns dns;

    @BeforeEach
    void startPeers() throws IOException {
        origin = stage.plainOrigin();
        dns = stage.keep(new Dns());
    }

    private static String allowList(String domain) {
        return profile("""
                - name: tools
                  match: [{domains: ['%s']}]
                  actions: {mcpToolPolicy: {rules: [{method: tools/call, toolNames: [read], action: allow}]}}
                """.formatted(domain));
    }

    private int status(String host, String tool) throws IOException {
        return stage.proxy()
                .ask(Stage.post("http://" + host + ":" + origin.port() + "/mcp", call(tool)))
                .status();
    }

    @ParameterizedTest
    @ValueSource(strings = {FULL, "mcp.tools", "mcp.tools.svc", "*.tools.svc.cluster.local"})
    void aRuleOnOneSpellingHoldsForEveryOther(String domain) throws Exception {
        stage.start(allowList(domain), dns.knows(FULL, "127.0.0.1").flag(), SEARCH);

        for (String host : List.of(FULL, FULL + ".", "mcp.tools", "mcp.tools.svc")) {
            assertThat(status(host, "delete")).as(host).isEqualTo(403);
            assertThat(status(host, "read")).as(host).isEqualTo(200);
        }
        assertThat(origin.received()).doesNotContain("delete");
    }

    @Test
    void aNameWithAFinalDotIsNeverCompleted() throws Exception {
        stage.start("", dns.knows(FULL, "127.0.0.1").flag(), SEARCH);

        assertThat(status("mcp.tools.", "read")).isEqualTo(502);
        assertThat(dns.asked()).containsExactly("mcp.tools");
    }

    @ParameterizedTest
    @CsvSource({
        "'{action: reject, to: [{fqdn: \"*.cluster.local\"}]}, {action: allow}', 403",
        "'{action: allow, to: [{fqdn: mcp.tools}]}, {action: reject, to: [{fqdn: \"*.cluster.local\"}]}', 200",
        "'{action: allow, to: [{fqdn: mcp.tools.svc.cluster.local}]}, {action: allow, to: [{cidr: 192.0.2.0/24}]}', 403"
    })
    void aTrafficPolicyRejectsByTheCompletedNameAndGrantsOnlyByTheTypedOne(String rules, int status) throws Exception {
        stage.start(
                "{apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: t, namespace: agents},"
                        + " spec: {selector: {}, egress: {rules: [" + rules + "]}}}",
                dns.knows(FULL, "127.0.0.1").flag(),
                SEARCH);

        assertThat(status("mcp.tools", "read")).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({"1, false", "2, false", "4, false", "5, false", "2, true"})
    void onlyNoSuchNameMeansThatAnAddressIsNotThatHost(int code, boolean hasIpv6) throws Exception {
        if (hasIpv6) {
            dns.knows(FULL, "2001:db8::1");
        }
        stage.start(allowList(FULL), dns.fails(FULL, 1, code).flag(), SEARCH);

        assertThat(status("127.0.0.1", "delete")).isEqualTo(502);
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void aNameThatDoesNotExistLeavesAddressesOpen() throws Exception {
        stage.start(allowList(FULL), dns.flag(), SEARCH);

        assertThat(status("127.0.0.1", "delete")).isEqualTo(200);
    }

    @Test
    void anInvalidPolicyHoldsItsHostsUnderEveryName() throws Exception {
        stage.start("", dns.knows(FULL, "127.0.0.1").flag(), SEARCH);
        stage.change(allowList(FULL).replace("toolNames", "toolName"));

        for (String host : List.of(FULL, "mcp.tools", "127.0.0.1")) {
            assertThat(status(host, "delete")).as(host).isEqualTo(503);
        }
        assertThat(origin.received()).isEmpty();
    }
}
