package dev.toolgate.analysis.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Multiset;
import dev.toolgate.analysis.Described;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.analysis.Simulation;
import dev.toolgate.analysis.Url;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.state.StateStore;
import java.net.InetAddress;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Whenever diff proves an edit no looser, no call in a world of odd Pods, names, addresses, paths and bodies says otherwise. */
class DiffPropertyTest {
    private static final int FIRST = Integer.getInteger("diff.first", 0);
    private static final int TRIES = Integer.getInteger("diff.tries", 80);
    private static final int CALLS = Integer.getInteger("diff.calls", 1000);

    private static final List<Map<String, String>> LABELS = List.of(
            Map.of(),
            Map.of("app", "a"),
            Map.of("app", "b"),
            Map.of("tier", "x"),
            Map.of("app", "a", "tier", "x"),
            Map.of("app", "b", "tier", "x"));
    private static final List<String> HOSTS = List.of(
            "a.test",
            "a.test",
            "a.test",
            "b.test",
            "c.test",
            "d.example",
            "10.0.0.1",
            "10.0.0.2",
            "8.8.8.8",
            "[64:ff9b::a00:1]",
            "s.stdio.internal");
    private static final List<String> ADDRESSES =
            List.of("10.0.0.1", "10.0.0.2", "10.9.0.1", "8.8.8.8", "2001:db8::1", "64:ff9b::a00:1");
    private static final List<String> PATHS = List.of(
            "/",
            "/a",
            "/a/",
            "/ab",
            "/a/b",
            "/a/c",
            "/a/bc",
            "/A",
            "/A/b",
            "/A/B/",
            "/%61",
            "/a/%62",
            "/a;x",
            "/a/./b",
            "/a//b",
            "//x/a",
            "//a/b",
            "/a/../b",
            "/b",
            "/a;%2fb",
            "/;%2fa/b",
            "/a/B");
    private static final List<String> BODIES = List.of(
            "",
            "",
            "x",
            "[]",
            "{\"method\":\"ping\"}",
            "{\"method\":\"ping\",\"id\":1,\"id\":2}",
            "{\"method\":\"tools/call\"}",
            "[{\"method\":\"tools/call\",\"params\":{\"name\":\"read\"}}]",
            "{\"method\":\"resources/read\",\"params\":{\"uri\":\"a:/b\"}}",
            "{\"method\":\"resources/subscribe\",\"params\":{\"uri\":\"a:/c\"}}",
            "{\"method\":\"completion/complete\",\"params\":{\"ref\":{\"uri\":\"a:/../c\"}}}");
    private static final List<String> ARGUMENTS =
            List.of("{}", "{\"n\":1}", "{\"n\":7}", "{\"n\":1,\"s\":\"AKIA" + "0".repeat(16) + "\"}");
    private static final List<String> HEADERS =
            List.of("x:red", "x:rust", "x:old", "mcp-protocol-version:1", "mcp-method:ping", "upgrade:websocket");

    @Test
    void everyProofAgreesWithTheEngine() {
        Multiset<Integer> exits = HashMultiset.create();
        for (int seed = FIRST; seed < FIRST + TRIES; seed++) {
            Random random = new Random(seed * 0x9E3779B97F4A7C15L);
            RandomPolicy policy = new RandomPolicy(random);
            String before = policy.yaml();
            String after = before;
            while (after.equals(before) || random.nextInt(4) == 0) {
                policy.mutate();
                after = policy.yaml();
            }
            Snapshot was = Yaml.snapshot(before);
            Snapshot is = Yaml.snapshot(after);
            DiffReport report = Differ.compare(was, is, Yaml.BLOCKED, Differ.MAX_CASES);
            exits.add(report.exitCode());
            for (int i = 0; report.exitCode() == 0 && i < CALLS; i++) {
                SimulatedCall call = call(random);
                StateStore state = afterCalls(random.nextInt(5));
                Forecast now = run(call, is, state);
                Forecast then = Call.openness(now) == 0 ? now : run(call, was, state);
                assertThat(Call.openness(now) <= Call.openness(then) && (!hasCredential(now) || hasCredential(then)))
                        .as(
                                "seed %d: %s %s %s%n%s%n%s%n%s%n%s",
                                seed,
                                call.caller().pod(),
                                call,
                                call.addresses(),
                                before,
                                after,
                                then.verdict(),
                                now.verdict())
                        .isTrue();
            }
        }
        assertThat(exits.count(0)).isGreaterThan(TRIES / 4);
        assertThat(exits.count(1)).isGreaterThan(TRIES / 4);
        assertThat(exits.count(3)).isLessThan(TRIES / 10);
    }

    private static Forecast run(SimulatedCall call, Snapshot snapshot, StateStore state) {
        return new Simulation(
                        call,
                        snapshot.policyFor(call.caller().pod(), call.caller().source()))
                .run(Set.of(), state);
    }

    private static boolean hasCredential(Forecast forecast) {
        return forecast.verdict() instanceof Verdict.Allow allow
                && !allow.changes().isEmpty();
    }

    private static SimulatedCall call(Random random) {
        Map<Host, List<InetAddress>> dns = new HashMap<>();
        String host = pick(random, HOSTS);
        InetAddress literal = Host.parse(host).address();
        for (String name : List.of("a.test", "b.test", "c.test", "d.example")) {
            dns.put(
                    Host.parse(name),
                    Stream.generate(() -> literal != null && random.nextBoolean()
                                    ? Addresses.unwrap(literal)
                                    : Addresses.parse(pick(random, ADDRESSES)))
                            .limit(random.nextInt(3))
                            .distinct()
                            .toList());
        }
        SimulatedCaller caller = SimulatedCaller.labelled(
                pick(random, List.of("team", "team", "team", "other", "agentio-system")), pick(random, LABELS));
        String authority = host + ":" + pick(random, List.of(443, 443, 80, 100, 9000));
        if (random.nextInt(15) == 0 && !host.endsWith("internal")) {
            return new Described(Url.parse("tcp://" + authority), null, List.of(), null, null, null).by(caller, dns);
        }
        Url url = Url.parse(pick(random, List.of("http://", "https://"))
                + authority
                + pick(random, PATHS)
                + pick(random, List.of("", "?q=v")));
        List<Map.Entry<String, String>> headers = HEADERS.stream()
                .filter(header -> random.nextInt(6) == 0)
                .map(header -> header.split(":", 2))
                .map(parts -> Map.entry(parts[0], parts[1]))
                .toList();
        String body = random.nextBoolean()
                ? pick(random, BODIES)
                : "{\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"%s\",\"arguments\":%s}}"
                        .formatted(pick(random, List.of("read", "write", "move")), pick(random, ARGUMENTS));
        return new Described(
                        url,
                        pick(random, List.of("GET", "POST", "PUT")),
                        headers,
                        null,
                        null,
                        Body.of(body.getBytes(UTF_8)))
                .by(caller, dns);
    }

    private static StateStore afterCalls(int made) {
        return new StateStore() {
            @Override
            public StateView read(Set<? extends StateKey> keys) {
                return new StateView(
                        true,
                        Maps.toMap(
                                Iterables.filter(
                                        Iterables.filter(keys, StateKey.RateLimit.class),
                                        key -> key.limit().calls() <= made),
                                key -> Duration.ofSeconds(1)),
                        Set.of());
            }

            @Override
            public boolean commit(Set<? extends Effect> effects) {
                return true;
            }
        };
    }

    private static <T> T pick(Random random, List<T> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
