package dev.toolgate.enforce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.fail;

import com.google.common.collect.HashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.dns.SearchList;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Cidr;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.policy.Judged;
import dev.toolgate.policy.Policies;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.wire.Limits;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import dev.toolgate.state.SqliteStateStore;
import dev.toolgate.state.StateStore;
import dev.toolgate.tls.OriginContexts;
import dev.toolgate.tls.ServerContexts;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Changes the policy whenever a call waits, for its body, its credential or its origin, and sees what arrives. */
class WaitingPropertyTest {
    private static final int CALLS = 60;
    private static final Duration LONG = Duration.ofMinutes(5);
    private static final List<String> TOOLS = List.of("read", "write");
    private static final String ON_MCP = "domains: [" + Stage.MCP + "]";

    @RegisterExtension
    final Stage stage = new Stage();

    private final AtomicReference<Snapshot> inForce = new AtomicReference<>();
    /** What ends each wait as it begins, and last the caller's reply. */
    private final BlockingQueue<Object> events = new LinkedBlockingQueue<>();

    private final List<DecisionRecord> records = new CopyOnWriteArrayList<>();

    @ParameterizedTest
    @ValueSource(longs = {1, 2, 3})
    void whatArrivesIsAllowedAsItArrivedByThePolicyOfItsPermit(long seed) throws Exception {
        Random random = new Random(seed);
        Origin origin = stage.tlsOrigin()
                .answers("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")
                .onAccept(wire -> {
                    CountDownLatch handshake = new CountDownLatch(1);
                    events.add((Executable) handshake::countDown);
                    handshake.await();
                });
        InetSocketAddress proxy = startGateway();
        Multiset<Boolean> arrivals = HashMultiset.create();

        for (int i = 0; i < CALLS; i++) {
            inForce.set(policy(random));
            int before = origin.requests().size();
            Message reply = call(proxy, origin, random);
            boolean arrived = origin.requests().size() > before;
            arrivals.add(arrived);

            assertThat(reply.status() == 200).isEqualTo(arrived);
            assertThat(records).hasSize(i + 1);
            if (arrived) {
                // The policy changes only while the call waits, so this is the one that gave the last permit.
                Message received = origin.requests().get(before);
                Request asReceived = new Request(
                        "POST",
                        "https",
                        Authority.parse(received.header("host")),
                        received.target(),
                        Headers.of(received.headers()));
                Judged again = Judged.of(inForce.get().policyFor(Stage.LOOPBACK), asReceived, Body.of(received.body()));
                assertThat(again.forwards())
                        .as("%s %s: %s", received.headers(), received.text(), again.decision())
                        .isTrue();
                assertThat(received.header("authorization") != null)
                        .isEqualTo(!again.changes().isEmpty());
            }
        }
        assertThat(arrivals.elementSet()).containsExactlyInAnyOrder(true, false);
    }

    private Message call(InetSocketAddress proxy, Origin origin, Random random) throws Exception {
        String body = Stage.call(pick(random, TOOLS), "{\"n\":" + random.nextInt(6) + "}");
        try (Wire wire = Wire.on(new Socket(proxy.getAddress(), proxy.getPort()))) {
            wire.send(Stage.head(
                    "POST https://" + Stage.MCP + ":" + origin.port() + "/mcp",
                    "Content-Length: " + body.length(),
                    "Expect: 100-continue",
                    "X-Readonly: true",
                    pick(random, List.of("Connection: keep-alive", "Connection: X-ReadOnly", "X-Other: 1"))));
            new Thread(() -> readReply(wire, body)).start();
            while (true) {
                Object event = requireNonNull(events.poll(1, TimeUnit.MINUTES));
                if (event instanceof Message reply) {
                    return reply;
                }
                inForce.set(policy(random));
                assertThatCode(((Executable) event)::execute).doesNotThrowAnyException();
            }
        }
    }

    private void readReply(Wire wire, String body) {
        try {
            Message head = wire.head();
            if (head.status() == 100) {
                events.add((Executable) () -> wire.send(body));
                head = wire.head();
            }
            events.add(head);
        } catch (IOException e) {
            events.add((Executable) () -> fail(e));
        }
    }

    /** Mostly one that allows, so that calls get as far as the later waits. */
    private static Snapshot policy(Random random) {
        List<String> rules = new ArrayList<>();
        if (random.nextBoolean()) {
            rules.add(Policies.rule(
                    "key",
                    ON_MCP,
                    "tokenTransformation: {credentialRef: {credentialProvider: {name: p" + random.nextInt(2)
                            + "}}, apiKey: {valueTemplate: '{{ .Token }}'}}"));
        }
        String tools = random.nextInt(4) == 0 ? pick(random, TOOLS) : "read, write";
        rules.add(Policies.rule(
                "tools",
                ON_MCP,
                "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [" + tools + "], action: allow}]}"));
        if (random.nextInt(6) == 0) {
            rules.add(Policies.rule(
                    "readers", ON_MCP + ", headers: [{name: x-readonly, value: 'true'}]", "bypass: true"));
            rules.add(Policies.rule("others", ON_MCP, "block: {}"));
        }
        String yaml =
                Policies.pod("caller", "status: {podIP: 127.0.0.1}") + Policies.profile(rules.toArray(String[]::new));
        if (random.nextInt(3) == 0) {
            String expression = pick(random, List.of("args.n < 4", "\"x-readonly\" in request.headers"));
            yaml += Policies.object(
                    "GlobalToolGuard",
                    "name: g",
                    "selector: {}, match: [{" + ON_MCP
                            + "}], denyAs: Http, tools: [{rateLimit: {calls: 1000, per: 1h}, require: [{expression: '"
                            + expression + "'}]}]");
        }
        if (random.nextInt(12) == 0) {
            yaml += Policies.object(
                    "GlobalTrafficPolicy", "name: t", "selector: {}, egress: {rules: [{action: reject}]}");
        }
        ManifestFile file = ManifestFile.ofYaml("policy.yaml", yaml.getBytes(UTF_8));
        assertThat(file.objects()).noneMatch(InvalidObject.class::isInstance);
        return Snapshot.of(
                file.objects(),
                EngineOptions.DEFAULTS,
                new BlockedAddresses(List.of(Cidr.parse("127.0.0.1")), listener -> false));
    }

    private InetSocketAddress startGateway() throws IOException {
        GatewaySettings settings = new GatewaySettings(
                new Limits(65_536, 100, 100, 1 << 26, 1 << 27, 100, LONG, LONG, LONG, LONG, LONG),
                new WaitLimits(100, LONG, LONG),
                1 << 20,
                Map.of(Host.parse(Stage.MCP), List.of(Stage.LOOPBACK)),
                List.of(),
                SearchList.NONE,
                null,
                new ServerContexts(() -> Stage.ORIGIN_CA, 1),
                OriginContexts.create(List.of(stage.originCa())),
                null);
        CredentialSource slowProvider = queries -> {
            CompletableFuture<Void> answer = new CompletableFuture<>();
            events.add((Executable) () -> answer.complete(null));
            return answer.thenCompose(now -> CredentialSource.ASSUMED.fetch(queries));
        };
        StateStore state = stage.keep(new SqliteStateStore(null, InstantSource.system()));
        return stage.keep(new Gateway(settings, inForce::get, slowProvider, state, new ListSink(records)))
                .listen(new InetSocketAddress(Stage.LOOPBACK, 0), Duration.ZERO);
    }

    private static String pick(Random random, List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
