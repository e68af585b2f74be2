package dev.toolgate.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.List;

/** Builds snapshots from short pieces of YAML, for one Pod. */
final class Policies {
    static final InetAddress CALLER = Addresses.parse("10.0.0.1");
    static final String POD = pod("caller", "status: {podIP: 10.0.0.1}");

    private Policies() {}

    static String pod(String name, String rest) {
        return "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: team, labels: {app: agent}}, %s}\n"
                .formatted(name, rest);
    }

    static String object(String kind, String metadata, String spec) {
        String group = kind.endsWith("Guard") ? "toolgate.dev" : "agents.kruise.io";
        return "---\n{apiVersion: %s/v1alpha1, kind: %s, metadata: {%s}, spec: {%s}}\n"
                .formatted(group, kind, metadata, spec);
    }

    /** A profile that selects the Pod. */
    static String profile(String... rules) {
        return object("SecurityProfile", "name: p, namespace: team", "selector: {}, rules: " + List.of(rules));
    }

    static String rule(String name, String match, String actions) {
        return "{name: %s, match: [{%s}], actions: {%s}}".formatted(name, match, actions);
    }

    static Snapshot snapshot(String yaml, EngineOptions options) {
        ManifestFile file = ManifestFile.ofYaml("test.yaml", yaml.getBytes(UTF_8));
        assertThat(file.problems()).isEmpty();
        return Snapshot.of(file.objects(), options, new BlockedAddresses(List.of(), address -> false));
    }

    static CallerPolicy policy(String yaml) {
        return snapshot(POD + yaml, EngineOptions.DEFAULTS).policyFor(CALLER);
    }

    static Request request(String method, String host, String target, String... headers) {
        return new Request(method, "https", Authority.parse(host, 443), target, Headers.of(headers));
    }

    static Judged get(CallerPolicy policy, String host, String target) {
        return Judged.of(policy, request("GET", host, target), Body.EMPTY);
    }
}
