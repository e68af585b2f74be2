package dev.toolgate.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** When a request ends before its reply, the log blames the side that left first. */
class HangUpTest {
    @RegisterExtension
    final Stage stage = new Stage();

    @BeforeEach
    void start() throws Exception {
        stage.start(Stage.ALLOW_LIST);
    }

    /** A Node server does this to an event stream that has had no event yet. */
    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anOriginThatClosesBecauseTheCallerLeftHasNotFailed(boolean tls) throws Exception {
        Origin origin = (tls ? stage.tlsOrigin() : stage.plainOrigin()).handles((request, wire) -> wire.untilClosed());
        Wire caller = tls ? stage.inspected(origin.port()) : stage.tunnel(Stage.MCP, origin.port());

        get(caller, origin).close();

        await().untilAsserted(() -> assertThat(stage.decisions())
                .filteredOn(record -> record.path("method").asString().equals("GET"))
                .extracting(record -> record.path("reason").asString())
                .containsExactly("caller_hung_up"));
    }

    @Test
    void anOriginThatClosesOnAWaitingCallerHasFailed() throws Exception {
        Origin origin = stage.plainOrigin().handles((request, wire) -> wire.close());

        assertOriginFailed(get(stage.tunnel(Stage.MCP, origin.port()), origin).reply());
    }

    @Test
    void aMalformedReplyAfterAHalfCloseIsStillTheOriginsFault() throws Exception {
        Origin origin = stage.plainOrigin().handles((request, wire) -> {
            wire.untilClosed();
            wire.send("not HTTP at all\r\n\r\n");
        });
        Wire caller = get(stage.tunnel(Stage.MCP, origin.port()), origin);

        caller.socket().shutdownOutput();

        assertOriginFailed(caller.reply());
    }

    private void assertOriginFailed(Message answer) {
        assertThat(answer.status()).isEqualTo(502);
        assertThat(stage.decision(answer).path("reason").asString()).isEqualTo("origin_failed");
    }

    private static Wire get(Wire caller, Origin origin) throws IOException {
        caller.send(Stage.head("GET /mcp"));
        await().until(() -> !origin.requests().isEmpty());
        return caller;
    }
}
