package dev.toolgate.analysis.check;

import static dev.toolgate.analysis.check.Manifests.AGENT;
import static dev.toolgate.analysis.check.Manifests.ALL;
import static dev.toolgate.analysis.check.Manifests.OTHER;
import static dev.toolgate.analysis.check.Manifests.codes;
import static dev.toolgate.analysis.check.Manifests.core;
import static dev.toolgate.analysis.check.Manifests.global;
import static dev.toolgate.analysis.check.Manifests.policy;
import static dev.toolgate.analysis.check.Manifests.profile;
import static dev.toolgate.analysis.check.Manifests.rule;
import static dev.toolgate.analysis.check.Manifests.snapshot;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.Judged;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** The checks reason about all callers and requests at once; here they are held to the engine, one at a time. */
class CheckPropertyTest {
    private static final List<String> HOSTS = List.of("a.test", "b.test", "x.a.test", "other");
    private static final List<String> PATHS = List.of("/a/x", "/a/b", "/c", "/z");
    private static final List<Pod> PODS = pods();

    private final Random random = new Random(7);

    private static List<Pod> pods() {
        StringBuilder yaml = new StringBuilder();
        int count = 0;
        for (String namespace : List.of("team", "far", "unnamed")) {
            for (String app : List.of("", "app: agent,", "app: other,", "app: third,")) {
                for (String tier : List.of("", "tier: low", "tier: high")) {
                    String metadata =
                            "name: p%d, namespace: %s, labels: {%s %s}".formatted(count++, namespace, app, tier);
                    yaml.append(core("Pod", metadata, "status: {}"));
                }
            }
        }
        return snapshot(yaml.toString(), EngineOptions.DEFAULTS)
                .inventory()
                .all(Pod.class)
                .toList();
    }

    private String any(String... choices) {
        return choices[random.nextInt(choices.length)];
    }

    private String anyProfile(String name, int priority, String actions) {
        String expression = "selector: {matchExpressions: [{key: app, operator: %s}]}";
        String head = "priority: " + priority + ", "
                + any(
                        ALL,
                        AGENT,
                        OTHER,
                        "selector: {matchLabels: {tier: low}}",
                        "selector: {matchLabels: {tier: low, app: agent}}",
                        expression.formatted("In, values: [agent, other]"),
                        expression.formatted("NotIn, values: [agent]"),
                        expression.formatted("Exists"),
                        expression.formatted("DoesNotExist"));
        String match = "domains: ['" + any("*", "*.test", "*.a.test", "a.test", "b.test") + "']"
                + any("", ", schemes: [http]", ", schemes: [https]")
                + any("", ", paths: [{value: /a}]", ", paths: [{value: /c}]", ", paths: [{type: Exact, value: /a/b}]");
        String rule = rule("r", match, actions);
        return random.nextBoolean()
                ? global(name, head, rule)
                : profile(name + ", namespace: " + any("team", "far"), head, rule);
    }

    private static List<Reason> outcomes(String yaml) {
        Snapshot snapshot = snapshot(yaml, EngineOptions.DEFAULTS);
        List<Reason> reasons = new ArrayList<>();
        for (Pod pod : PODS) {
            var policy = snapshot.policyFor(pod, Addresses.parse("127.0.0.1"));
            for (String host : HOSTS) {
                for (String path : PATHS) {
                    for (String scheme : Matches.SCHEMES) {
                        Request request = new Request("GET", scheme, Authority.parse(host, 443), path, Headers.of());
                        reasons.add(Judged.of(policy, request, Body.EMPTY).reason());
                    }
                }
            }
        }
        return reasons;
    }

    @Test
    void aSkipIsReportedExactlyWhenTheBypassSavesSomeRequestFromTheBlock() {
        int skips = 0;
        for (int round = 0; round < 300; round++) {
            String block = anyProfile("block", 5, "block: {}");
            String both = block + anyProfile("skip", random.nextInt(7), "bypass: true");
            List<Reason> without = outcomes(block);
            List<Reason> with = outcomes(both);
            boolean saved = IntStream.range(0, with.size())
                    .anyMatch(i -> without.get(i) == Reason.BLOCK && with.get(i) == Reason.BYPASS);

            List<String> codes = codes(both);
            assertThat(codes.contains("rule-skipped") || codes.contains("global-outranked"))
                    .as(both)
                    .isEqualTo(saved);
            skips += saved ? 1 : 0;
        }
        assertThat(skips).isBetween(20, 280);
    }

    @Test
    void theIndexCoversOnlyWhatHoldsForEveryPod() {
        for (int round = 0; round < 300; round++) {
            String yaml = anyProfile("a", 1, "block: {}") + anyProfile("b", 2, "block: {}");
            CheckContext known =
                    new CheckContext(snapshot(yaml, EngineOptions.DEFAULTS).inventory(), EngineOptions.DEFAULTS);
            Callers outer = known.rules.get(0).get(0).callers();
            Callers inner = known.rules.get(1).get(0).callers();
            ScopeIndex<String> index = new ScopeIndex<>();
            index.add(outer, DestinationSet.EVERYWHERE, "a");

            assertThat(index.findCovering(inner, DestinationSet.ANY_NAME, any -> true)
                            .isPresent())
                    .as(yaml)
                    .isEqualTo(PODS.stream().filter(inner::includes).allMatch(outer::includes));
        }
    }

    @Test
    void aSearchAmongManyPoliciesTriesOnlyThoseOfItsCallersAndHost() {
        ScopeIndex<Integer> index = new ScopeIndex<>();
        for (int i = 0; i < 10_000; i++) {
            index.add(app(i % 100), DestinationSet.of(Domain.parse("h" + i / 100 + ".test")), i);
        }
        AtomicInteger tried = new AtomicInteger();

        assertThat(index.findOverlapping(
                        app(7), DestinationSet.of(Domain.parse("h3.test")), i -> tried.incrementAndGet() < 0))
                .isEmpty();
        assertThat(tried).hasValue(1);
        assertThat(index.findOverlapping(app(7), DestinationSet.of(Domain.parse("*.test")), i -> i == 9907))
                .contains(9907);
    }

    private static Callers app(int number) {
        return new Callers(
                "team",
                new LabelSelector(List.of(
                        new LabelSelector.Requirement("app", LabelSelector.Operator.IN, Set.of("a" + number)))));
    }
}
