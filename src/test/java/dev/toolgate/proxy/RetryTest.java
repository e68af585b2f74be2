package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Http2Peer;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** A request that crosses the closing of a kept-alive connection is sent again, if that can do no harm. */
class RetryTest {
    @RegisterExtension
    final Stage stage = new Stage();

    private Origin origin;
    private Wire caller;

    /** Each connection answers one request, and closes on reading the next. */
    @BeforeEach
    void keepAConnectionAlive() throws Exception {
        Set<Wire> used = ConcurrentHashMap.newKeySet();
        origin = stage.tlsOrigin().handles((request, wire) -> {
            if (used.add(wire)) {
                wire.send(Origin.OK);
            } else {
                wire.close();
            }
        });
        caller = stage.start(ALLOW_LIST).inspected(origin.port());
        caller.ask(head("GET /first"));
    }

    private List<JsonNode> linesFor(String path) throws IOException {
        caller.ask(head("GET /last"));
        Predicate<JsonNode> last = line -> line.path("path").asString().equals("/last");
        return await().until(stage::decisions, lines -> lines.stream().anyMatch(last)).stream()
                .filter(line -> line.path("path").asString().equals(path))
                .toList();
    }

    static Stream<String> idempotent() {
        return Stream.of(
                head("GET /again"),
                head("DELETE /again"),
                head("OPTIONS /again"),
                post("/again", "text").replace("POST", "PUT"));
    }

    @ParameterizedTest
    @MethodSource("idempotent")
    void anIdempotentRequestIsSentAgainAndLoggedOnce(String request) throws Exception {
        assertThat(caller.ask(request).text()).isEqualTo("ok");

        assertThat(origin.requests()).extracting(Message::target).containsExactly("/first", "/again", "/again");
        assertThat(origin.requests().get(2).text())
                .isEqualTo(origin.requests().get(1).text());
        assertThat(linesFor("/again"))
                .singleElement()
                .matches(line -> line.path("status").asInt() == 200);
    }

    static Stream<String> notRepeatable() {
        String call = post("/mcp", call("read_file"));
        return Stream.of(call, call.replace("POST", "PUT"), post("/unjudged", call("read_file")), head("PATCH /"));
    }

    @ParameterizedTest
    @MethodSource("notRepeatable")
    void aToolCallOrAnyOtherPostIsNeverSentTwice(String request) throws Exception {
        assertThat(caller.ask(request).status()).isEqualTo(502);
        assertThat(origin.requests()).hasSize(2);
    }

    @Test
    void aRequestUnderAGuardIsSentAgainToo() throws Exception {
        stage.change(guard("tools: [{require: [{expression: 'true'}]}]"));

        origin.answers(Origin.STREAM + Message.chunk("data: {}\n\n") + "0\r\n\r\n");
        assertThat(caller.ask(head("GET /again", "Accept: text/event-stream")).text())
                .contains("data: {}");
        assertThat(origin.requests()).extracting(Message::target).containsExactly("/first", "/again", "/again");
    }

    @Test
    void aNewConnectionThatFailsIsTheOriginsAnswer() throws Exception {
        origin.handles((request, wire) -> wire.close());

        assertThat(caller.ask(head("GET /again")).status()).isEqualTo(502);
        assertThat(origin.requests()).hasSize(3);
    }

    @Test
    void aReplyThatHasBegunIsNotAskedForAgain() throws Exception {
        Origin faltering = stage.tlsOrigin().runs(wire -> {
            wire.head();
            wire.send(Origin.OK).head();
            wire.send("HTTP/1.1 2");
        });
        Wire wire = stage.inspected(faltering.port());
        wire.ask(head("GET /"));

        assertThat(wire.ask(head("GET /")).status()).isEqualTo(502);
        assertThat(faltering.connections()).isOne();
    }

    @Test
    void aRetryIsJudgedByThePolicyOfItsOwnMoment() throws Exception {
        origin.onAccept(wire -> stage.change(
                profile("- {name: no, match: [{domains: ['*'], paths: [{value: /again}]}], actions: {block: {}}}")));

        assertThat(caller.ask(head("GET /again")).status()).isEqualTo(403);
        assertThat(origin.requests()).hasSize(2);
        assertThat(linesFor("/again")).hasSize(1);
    }

    @Test
    void anHttp2ConnectionIsNoDifferent() throws Exception {
        Http2Peer peer = stage.keep(Http2Peer.origin(true));
        Wire wire = stage.inspected(peer.port()).send(head("GET /first"));
        peer.accept().send(Http2Peer.status(200), true);
        wire.reply();

        wire.send(head("GET /again"));
        peer.accept().channel().parent().pipeline().firstContext().close();
        peer.accept().send(Http2Peer.status(201), true);

        assertThat(wire.reply().status()).isEqualTo(201);
    }
}
