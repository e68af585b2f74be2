package dev.toolgate.admin;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.io.Closer;
import com.google.common.reflect.Reflection;
import dev.toolgate.admin.console.Console;
import dev.toolgate.admin.console.ConsoleAccess;
import dev.toolgate.audit.webhook.Event;
import dev.toolgate.audit.webhook.Webhooks;
import dev.toolgate.net.Authority;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.PolicyHealth;
import dev.toolgate.source.PolicySource;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AdminServerTest {
    private static final InetAddress LOOPBACK = InetAddress.getLoopbackAddress();

    private final AtomicBoolean ready = new AtomicBoolean();
    private final Metrics metrics = new Metrics(() -> new PolicyHealth(5, 4, 3, 2, 1, 0), () -> 7);
    private final HttpClient client = HttpClient.newHttpClient();
    private Console console;
    private AdminServer server;

    @BeforeEach
    void start() throws Exception {
        BlockedAddresses guard = new BlockedAddresses(List.of(), address -> false);
        console = new Console(
                FileSource.open(List.of(), EngineOptions.DEFAULTS, guard), new ConsoleAccess(LOOPBACK, false), null);
        server = AdminServer.start(
                new InetSocketAddress(LOOPBACK, 0), false, this::whyNotReady, metrics, AdminAccess.OPEN, console);
    }

    @AfterEach
    void stop() {
        server.close();
    }

    @ParameterizedTest
    @CsvSource({
        "GET, /healthz, 200",
        "HEAD, /healthz?verbose, 200",
        "GET, /, 302",
        "GET, /x, 404",
        "GET, /healthz/x, 404",
        "POST, /metrics, 405"
    })
    void onlyItsOwnRoutesAnswer(String method, String path, int status) throws Exception {
        assertThat(send(method, path).statusCode()).isEqualTo(status);
    }

    @ParameterizedTest
    @CsvSource({
        "/healthz, none, 200",
        "/readyz, none, 503",
        "/metrics, none, 401",
        "/healthz/../metrics, none, 401",
        "/metrics, Bearer sesam, 401",
        "/metrics, Bearer SESAME, 401",
        "/metrics, Basic sesame, 401",
        "/metrics, bearer sesame, 200"
    })
    void withATokenOnlyHealthIsOpen(String path, String authorization, int status, @TempDir Path folder)
            throws Exception {
        AdminAccess access = AdminAccess.byTokenIn(Files.writeString(folder.resolve("token"), "sesame\n"));
        try (AdminServer guarded = AdminServer.start(
                new InetSocketAddress(LOOPBACK, 0), false, this::whyNotReady, metrics, access, console)) {
            HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + Authority.of(guarded.address()) + path))
                    .header("Authorization", authorization)
                    .build();
            assertThat(client.send(request, HttpResponse.BodyHandlers.discarding())
                            .statusCode())
                    .isEqualTo(status);
        }
    }

    @Test
    void anEmptyTokenIsRefused(@TempDir Path folder) throws Exception {
        Path file = Files.writeString(folder.resolve("token"), "\n");
        assertThatThrownBy(() -> AdminAccess.byTokenIn(file)).hasMessageContaining(file + " must hold one token");
    }

    @Test
    void readinessFollowsTheGateway() throws Exception {
        assertThat(send("GET", "/readyz").statusCode()).isEqualTo(503);
        ready.set(true);
        assertThat(send("GET", "/readyz").statusCode()).isEqualTo(200);
    }

    @Test
    void metricsCountDecisionsAndHoldNoTextOfTheCallers() throws Exception {
        Decision decision = Decision.of(Result.BLOCKED, Reason.TOOL_DENIED, "secret");
        metrics.accept(new DecisionRecord(
                "1",
                Instant.EPOCH,
                DecisionRecord.Kind.REQUEST,
                LOOPBACK,
                "secret",
                "secret",
                Authority.parse("secret:1"),
                null,
                "https",
                "secret",
                "/secret",
                null,
                decision,
                403,
                Duration.ofMillis(2)));

        assertThat(send("GET", "/metrics").body())
                .doesNotContain("secret")
                .contains(
                        "toolgate_decisions_total{kind=\"request\",reason=\"tool_denied\",result=\"blocked\"} 1.0",
                        "toolgate_reply_duration_seconds_bucket{kind=\"request\",result=\"blocked\",le=\"0.001\"} 0",
                        "toolgate_reply_duration_seconds_bucket{kind=\"request\",result=\"blocked\",le=\"0.0025\"} 1",
                        "toolgate_policies{state=\"in_force\"} 5.0",
                        "toolgate_policies{state=\"stale\"} 4.0",
                        "toolgate_policies{state=\"invalid\"} 3.0",
                        "toolgate_invalid_files 2.0",
                        "toolgate_pods 1.0",
                        "toolgate_decision_log_lost_total 7.0");
    }

    @Test
    void slowClientsDoNotBlockTheProbes() throws Exception {
        try (Closer sockets = Closer.create()) {
            for (int i = 0; i < 50; i++) {
                Socket slow =
                        sockets.register(new Socket(LOOPBACK, server.address().getPort()));
                slow.getOutputStream().write("GET /metrics HTTP/1.1\r\nHo".getBytes(US_ASCII));
            }
            assertThat(send("GET", "/healthz").statusCode()).isEqualTo(200);
        }
    }

    @Test
    void aBusyConsoleDoesNotBlockTheProbes() throws Exception {
        CountDownLatch asked = new CountDownLatch(1);
        CountDownLatch probed = new CountDownLatch(1);
        PolicySource files =
                FileSource.open(List.of(), EngineOptions.DEFAULTS, new BlockedAddresses(List.of(), address -> false));
        PolicySource slow = Reflection.newProxy(PolicySource.class, (proxy, method, arguments) -> {
            asked.countDown();
            probed.await();
            return method.invoke(files, arguments);
        });
        server.close();
        console = new Console(slow, new ConsoleAccess(LOOPBACK, false), null);
        server = AdminServer.start(
                new InetSocketAddress(LOOPBACK, 0), false, this::whyNotReady, metrics, AdminAccess.OPEN, console);

        try (Socket browser = new Socket(LOOPBACK, server.address().getPort())) {
            browser.getOutputStream()
                    .write("GET /console/api/policies HTTP/1.1\r\nHost: localhost\r\n\r\n".getBytes(US_ASCII));
            browser.shutdownOutput();
            asked.await();
            try {
                assertThat(send("GET", "/healthz").statusCode()).isEqualTo(200);
            } finally {
                probed.countDown();
            }
            assertThat(new String(browser.getInputStream().readAllBytes(), US_ASCII))
                    .startsWith("HTTP/1.1 200");
        }
    }

    @Test
    void aPortInUseIsNamed() {
        assertThatThrownBy(() -> AdminServer.start(
                        server.address(), false, this::whyNotReady, metrics, AdminAccess.OPEN, console))
                .isInstanceOf(IOException.class)
                .hasMessageContaining("cannot listen on " + Authority.of(server.address()));
    }

    private HttpResponse<String> send(String method, String path) throws Exception {
        HttpRequest request = HttpRequest.newBuilder(URI.create("http://" + Authority.of(server.address()) + path))
                .method(method, HttpRequest.BodyPublishers.noBody())
                .timeout(Duration.ofSeconds(20))
                .build();
        return client.send(request, HttpResponse.BodyHandlers.ofString());
    }

    @Test
    void aDeadWorkerShowsInHealthAndMetrics() throws Exception {
        ready.set(true);

        try (Webhooks webhooks = new Webhooks(
                null,
                1 << 20,
                request -> {
                    throw new LinkageError("as when a library cannot load");
                },
                request -> new CompletableFuture<>())) {
            metrics.workers().watch("audit", webhooks::isAlive);
            assertThat(send("GET", "/healthz").statusCode()).isEqualTo(200);

            OutboundHttp.Request request = new OutboundHttp.Request(
                    "PUT", URI.create("https://a.test/"), List.of(), "", Duration.ofSeconds(1));
            webhooks.accept(List.of(new Event("k", Instant.EPOCH, "r", request)), 0, () -> {});

            await().dontCatchUncaughtExceptions()
                    .until(() -> send("GET", "/healthz").statusCode() == 503);
            assertThat(send("GET", "/readyz").body()).contains("a worker has died: audit");
            assertThat(send("GET", "/metrics").body()).contains("toolgate_worker_up{worker=\"audit\"} 0.0");
        }
    }

    private Optional<String> whyNotReady() {
        return ready.get() ? Optional.empty() : Optional.of("starting");
    }
}
