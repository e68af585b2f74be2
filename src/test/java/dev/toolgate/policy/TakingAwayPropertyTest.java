package dev.toolgate.policy;

import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.request;
import static dev.toolgate.policy.Policies.rule;
import static dev.toolgate.stage.Stage.call;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Body;
import dev.toolgate.policy.input.Request;
import java.util.List;
import java.util.Random;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;

class TakingAwayPropertyTest {
    private static final String OBSERVE = ", annotations: {toolgate.dev/mode: observe}";
    private static final List<String> MATCHES = List.of(
            "domains: [a.test]", "domains: ['*']", "domains: [b.test]", "domains: [a.test], paths: [{value: /mcp}]");
    private static final List<String> ACTIONS = List.of(
            "bypass: true",
            "block: {statusCode: 200}",
            "headerManipulation: {remove: [x]}",
            "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [read], action: allow}]}",
            "mcpToolPolicy: {defaultAction: allow, unsupportedVersionAction: passthrough,"
                    + " rules: [{method: tools/call, toolNames: [write], action: deny}]}");
    private static final List<String> GUARDS = List.of(
            "",
            "denyAs: Http, prompts: {allow: []}",
            "denyAs: JsonRpcError, tools: [{require: [{expression: 'true'}]}]",
            "tools: [{names: [read], require: [{expression: 'args.n < 5'}]}]");
    private static final List<String> BODIES = List.of(
            "",
            "junk",
            call("read", "{\"n\":1}"),
            call("read"),
            call("write"),
            "[" + call("write") + "]",
            "{\"method\":\"prompts/get\"}");

    @Property(tries = 300, seed = "8")
    void addingAGuardNeverTurnsADenialIntoAnAllow(@ForAll long seed) {
        Random random = new Random(seed);
        String before = profile(random, "name: p") + (random.nextBoolean() ? guard(random, "name: m") : "");
        CallerPolicy without = policy(before);
        CallerPolicy with = policy(before + guard(random, "name: " + pick(random, List.of("a", "z"))));

        forEachCall(random, (request, body) -> {
            if (Judged.of(with, request, body).forwards()) {
                assertThat(Judged.of(without, request, body).forwards()).isTrue();
            }
        });
    }

    @Property(tries = 300, seed = "7")
    void observingChangesNoOutcomeAndForetellsEveryNewDenial(@ForAll long seed) {
        Random random = new Random(seed);
        String before = profile(random, "name: p");
        String name = "name: " + pick(random, List.of("a", "z")) + OBSERVE;
        String added = random.nextBoolean() ? profile(random, name) : guard(random, name);
        CallerPolicy without = policy(before);
        CallerPolicy observing = policy(before + added);
        CallerPolicy enforcing = policy(before + added.replace(OBSERVE, ""));

        forEachCall(random, (request, body) -> {
            Judged plain = Judged.of(without, request, body);
            Judged observed = Judged.of(observing, request, body);
            assertThat(observed.answer()).isEqualTo(plain.answer());
            assertThat(observed.changes()).isEqualTo(plain.changes());
            assertThat(observed.decision().wouldDeny() != null)
                    .isEqualTo(plain.forwards()
                            && !Judged.of(enforcing, request, body).forwards());
        });
    }

    private static void forEachCall(Random random, BiConsumer<Request, Body> check) {
        for (String body : BODIES) {
            String target = pick(random, List.of("/mcp", "/MCP/", "/other", "/mcp/../x"));
            String version = pick(random, List.of("2025-11-25", "1"));
            check.accept(
                    request("POST", "a.test", target, "MCP-Protocol-Version", version), Body.of(body.getBytes(UTF_8)));
        }
    }

    private static String profile(Random random, String metadata) {
        List<String> rules = IntStream.range(0, random.nextInt(4))
                .mapToObj(i -> rule("r" + i, pick(random, MATCHES), pick(random, ACTIONS)))
                .toList();
        return object("GlobalSecurityProfile", metadata, "selector: {}, rules: " + rules);
    }

    private static String guard(Random random, String metadata) {
        return object(
                "GlobalToolGuard",
                metadata,
                "selector: {}, match: [{" + pick(random, MATCHES) + "}], " + pick(random, GUARDS));
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
