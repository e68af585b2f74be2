package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.LOOPBACK;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.ConnectException;
import java.net.Socket;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

class DrainTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private int admin(String path) throws IOException {
        try (Wire wire =
                Wire.on(new Socket(LOOPBACK, stage.server().adminAddress().getPort()))) {
            return wire.ask(head("GET " + path)).status();
        }
    }

    @Test
    void drainingTurnsReadinessOffClosesIdleConnectionsAndFinishesTheRest() throws Exception {
        CountDownLatch finish = new CountDownLatch(1);
        Origin origin = stage.tlsOrigin().handles((request, to) -> {
            finish.await();
            to.send(Origin.OK);
        });
        Wire busy = stage.start(ALLOW_LIST).inspected(origin.port()).send(post("/mcp", call("read_file")));
        Wire idle = stage.inspected(origin.port());
        idle.ask(post("/mcp", call("delete_record")));
        await().until(() -> origin.requests().size() == 1);
        assertThat(admin("/readyz")).isEqualTo(200);

        CompletableFuture<Void> drained =
                CompletableFuture.runAsync(() -> stage.server().drain(Duration.ofHours(1)));

        assertThat(idle.untilClosed()).isEmpty();
        assertThat(List.of(admin("/readyz"), admin("/healthz"))).containsExactly(503, 200);
        try (Wire late = stage.proxy()) {
            assertThat(late.ask(post("http://" + MCP + "/mcp", call("delete_record")))
                            .status())
                    .isEqualTo(403);
        }
        assertThat(drained).isNotDone();
        finish.countDown();
        assertThat(busy.reply().header("connection")).isEqualTo("close");
        busy.close();
        await().until(drained::isDone);
        assertThatThrownBy(stage::proxy).isInstanceOf(ConnectException.class);
    }

    @Test
    void aStreamThatNeverEndsDoesNotHoldTheGatewayForEver() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.STREAM);
        Wire stream = stage.start(ALLOW_LIST).inspected(origin.port()).send(head("GET /mcp"));
        stream.head();

        stage.server().drain(Duration.ofMillis(50));
        stage.server().close();

        assertThat(stream.untilClosed()).isEmpty();
    }

    @Test
    void whatTheTimeoutCutsHasItsOwnReason() throws Exception {
        Origin silent = stage.tlsOrigin().handles((request, to) -> {});
        Origin streaming = stage.tlsOrigin().answers(Origin.STREAM);
        Origin relayed = stage.tlsOrigin();
        stage.start(ALLOW_LIST).inspected(silent.port()).send(post("/mcp", call("read_file")));
        stage.inspected(streaming.port()).send(head("GET /stream")).head();
        stage.inspected(silent.port())
                .send(head("POST /mcp/unfinished", "Content-Length: 9", "Expect: 100-continue"))
                .head();
        stage.tunnel(OTHER, relayed.port()).tls(Stage.trusting(stage.originCa()), OTHER);
        await().until(() -> silent.requests().size() == 1);

        stage.server().drain(Duration.ofMillis(50));
        stage.server().close();

        assertThat(stage.decisions())
                .filteredOn(line -> line.path("result").asString().equals("error"))
                .extracting(line -> line.path("reason").asString() + " "
                        + line.path("kind").asString() + " " + line.path("path").asString("-") + " "
                        + line.path("tool").asString("-"))
                .containsExactlyInAnyOrder(
                        "drain_timeout request /mcp read_file",
                        "drain_timeout request /mcp/unfinished -",
                        "drain_timeout tunnel /stream -",
                        "drain_timeout tunnel - -");
    }
}
