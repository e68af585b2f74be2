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
public final class Policies {
    public static final InetAddress CALLER = Addresses.parse("10.0.0.1");
    public static final String POD = pod("caller", "status: {podIP: 10.0.0.1}");

    private Policies() {}

    public static String pod(String name, String rest) {
        return "---\n{apiVersion: v1, kind: Pod, metadata: {name: %s, namespace: team, labels: {app: agent}}, %s}\n"
                .formatted(name, rest);
    }

    public static String object(String kind, String metadata, String spec) {
        String group = kind.endsWith("Guard") ? "toolgate.dev" : "agents.kruise.io";
        return "---\n{apiVersion: %s/v1alpha1, kind: %s, metadata: {%s}, spec: {%s}}\n"
                .formatted(group, kind, metadata, spec);
    }

    /** A profile that selects the Pod. */
    public static String profile(String... rules) {
        return object("SecurityProfile", "name: p, namespace: team", "selector: {}, rules: " + List.of(rules));
    }

    public static String rule(String name, String match, String actions) {
        return "{name: %s, match: [{%s}], actions: {%s}}".formatted(name, match, actions);
    }

    public static Snapshot snapshot(String yaml, EngineOptions options) {
        ManifestFile file = ManifestFile.ofYaml("test.yaml", yaml.getBytes(UTF_8));
        assertThat(file.problems()).isEmpty();
        return Snapshot.of(file.objects(), options, new BlockedAddresses(List.of(), address -> false));
    }

    public static CallerPolicy policy(String yaml) {
        return snapshot(POD + yaml, EngineOptions.DEFAULTS).policyFor(CALLER);
    }

    public static Request request(String method, String host, String target, String... headers) {
        return new Request(method, "https", Authority.parse(host, 443), target, Headers.of(headers));
    }

    public static Judged get(CallerPolicy policy, String host, String target) {
        return Judged.of(policy, request("GET", host, target), Body.EMPTY);
    }
}
