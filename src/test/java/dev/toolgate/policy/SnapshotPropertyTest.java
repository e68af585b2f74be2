package dev.toolgate.policy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.FluentIterable;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.net.Addresses;
import dev.toolgate.policy.input.EngineOptions;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class SnapshotPropertyTest {
    private static final List<String> SELECTORS = List.of(
            "{}",
            "{matchLabels: {app: a}}",
            "{matchLabels: {app: b, tier: a}}",
            "{matchExpressions: [{key: app, operator: In, values: [a, b]}]}",
            "{matchExpressions: [{key: tier, operator: NotIn, values: [a]}]}");

    @Property(tries = 100, seed = "4")
    void anySeriesOfChangesGivesWhatAScanOfTheRemainingObjectsGives(@ForAll long seed) {
        Random random = new Random(seed);
        Snapshot snapshot = Policies.snapshot("", EngineOptions.DEFAULTS);
        Map<ObjectId, Manifest> objects = new HashMap<>();
        for (int step = 0; step < 40; step++) {
            Manifest object = generate(random);
            if (random.nextInt(4) == 0) {
                objects.remove(object.id());
                snapshot = snapshot.without(object.id());
            } else {
                objects.put(object.id(), object);
                snapshot = snapshot.with(object);
            }
        }

        for (int host = 0; host < 4; host++) {
            InetAddress address = Addresses.parse("10.0.0." + host);
            List<Pod> claimants = FluentIterable.from(objects.values())
                    .filter(Pod.class)
                    .filter(pod -> pod.addresses().contains(address))
                    .toList();
            assertThat(snapshot.policyFor(address).pod()).isEqualTo(claimants.size() == 1 ? claimants.get(0) : null);
            for (Pod pod : claimants) {
                assertThat(snapshot.trafficPolicies(pod))
                        .isEqualTo(FluentIterable.from(objects.values())
                                .filter(TrafficPolicy.class)
                                .filter(policy -> policy.id().kind().isGlobal()
                                        || policy.id().namespace().equals(pod.namespace()))
                                .filter(policy -> policy.selector().selects(pod.labels()))
                                .toSortedList(TrafficPolicy.ORDER));
            }
        }
    }

    private static Manifest generate(Random random) {
        String metadata = "name: n" + random.nextInt(4) + ", namespace: " + request(random);
        String yaml = random.nextBoolean()
                ? "{apiVersion: v1, kind: Pod, metadata: {%s, labels: {app: %s, tier: %s}}, status: {podIP: 10.0.0.%d}}"
                        .formatted(metadata, request(random), request(random), random.nextInt(4))
                : Policies.object(
                        random.nextBoolean() ? "TrafficPolicy" : "GlobalTrafficPolicy",
                        metadata,
                        "egress: {}, selector: " + SELECTORS.get(random.nextInt(SELECTORS.size())));
        return ManifestFile.ofYaml("t.yaml", yaml.getBytes(UTF_8)).objects().get(0);
    }

    private static String request(Random random) {
        return random.nextBoolean() ? "a" : "b";
    }
}
