package dev.toolgate.proxy;

import static dev.toolgate.stage.Http2Peer.request;
import static dev.toolgate.stage.Http2Peer.status;
import static dev.toolgate.stage.Stage.ALLOW_LIST;
import static dev.toolgate.stage.Stage.MCP;
import static dev.toolgate.stage.Stage.OTHER;
import static dev.toolgate.stage.Stage.call;
import static dev.toolgate.stage.Stage.head;
import static dev.toolgate.stage.Stage.post;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Http2Peer;
import dev.toolgate.stage.Http2Peer.Frames;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.http2.DefaultHttp2DataFrame;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.DefaultHttp2ResetFrame;
import io.netty.handler.codec.http2.Http2Error;
import io.netty.handler.codec.http2.Http2FrameCodec;
import io.netty.handler.codec.http2.Http2GoAwayFrame;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.handler.codec.http2.Http2HeadersFrame;
import io.netty.handler.codec.http2.Http2ResetFrame;
import io.netty.handler.codec.http2.Http2StreamChannel;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class Http2Test {
    @RegisterExtension
    final Stage stage = new Stage();

    private Http2Peer origin;
    private Http2Peer caller;

    private void bothSides(boolean tls) throws Exception {
        origin = stage.keep(Http2Peer.origin(tls));
        caller = stage.keep(Http2Peer.caller(stage.start(ALLOW_LIST), origin.port(), tls));
    }

    private Frames post(String body) {
        return caller.open().send(request("POST", "/mcp"), false).send(body, true);
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void policyAppliesToEachStream(boolean tls) throws Exception {
        bothSides(tls);
        Frames denied = post(call("delete_record"));
        Frames allowed = post(call("read_file"));

        assertThat(denied.headers()).containsEntry(":status", "403").containsKey("x-toolgate-decision");
        assertThat(denied.body()).isEqualTo("tool not allowed");
        Frames arrived = origin.accept();
        assertThat(arrived.headers()).containsEntry(":authority", MCP).containsEntry(":scheme", tls ? "https" : "http");
        assertThat(arrived.body()).isEqualTo(call("read_file"));
        arrived.send(status(200), false).send("ok", true);
        assertThat(allowed.headers()).containsOnly(Map.entry(":status", "200"));
        assertThat(allowed.body()).isEqualTo("ok");
        assertThat(origin.acceptedNothing()).isTrue();
    }

    @Test
    void aGrpcStreamFlowsBothWaysAndEndsWithTrailers() throws Exception {
        bothSides(true);
        Frames near = caller.open().send(request("POST", "/echo.Echo/Chat").add("te", "trailers"), false);
        Frames far = origin.accept();
        assertThat(far.headers()).containsEntry("te", "trailers");
        far.send(status(200), false);
        near.headers();

        for (String message : List.of("one", "two")) {
            near.send(message, false);
            far.send(far.data() + "!", false);
            assertThat(near.data()).isEqualTo(message + "!");
        }
        far.send(new DefaultHttp2Headers().add("grpc-status", "0"), true);
        assertThat(near.headers()).containsOnly(Map.entry("grpc-status", "0"));
    }

    @Test
    void aReplyOfOnlyTrailersStaysOneFrame() throws Exception {
        bothSides(true);
        Frames near =
                caller.open().send(request("POST", "/echo.Echo/Absent"), false).send("x", true);
        origin.accept().send(status(200).add("grpc-status", "12"), true);

        assertThat(near.next(Http2HeadersFrame.class).isEndStream()).isTrue();
    }

    @Test
    void aResetCrossesTheGatewayInEitherDirection() throws Exception {
        bothSides(true);
        Frames cancelled = caller.open().send(request("GET", "/a"), true);
        Frames far = origin.accept();
        far.headers();
        cancelled.send(new DefaultHttp2ResetFrame(Http2Error.CANCEL));
        assertThat(far.next(Http2ResetFrame.class).errorCode()).isEqualTo(Http2Error.CANCEL.code());

        Frames near = caller.open().send(request("GET", "/b"), true);
        far = origin.accept().send(status(200), false);
        near.headers();
        far.send(new DefaultHttp2ResetFrame(Http2Error.INTERNAL_ERROR));
        assertThat(near.next(Http2ResetFrame.class).errorCode()).isEqualTo(Http2Error.INTERNAL_ERROR.code());
    }

    @Test
    void aStreamThatIsNotReadStallsOnlyItself() throws Exception {
        bothSides(true);
        Frames stalled = caller.open();
        stalled.channel().config().setAutoRead(false);
        stalled.send(request("GET", "/large"), true);
        Frames large = origin.accept().send(status(200), false);
        ChannelFuture sent = large.channel()
                .writeAndFlush(new DefaultHttp2DataFrame(Unpooled.wrappedBuffer(new byte[8 << 20]), true));

        Frames other = caller.open().send(request("GET", "/other"), true);
        origin.accept().send(status(200), false).send("y".repeat(2 << 20), true);
        other.headers();

        assertThat(other.body()).hasSize(2 << 20);
        assertThat(sent.isDone()).isFalse();
        stalled.channel().config().setAutoRead(true);
        stalled.headers();
        assertThat(stalled.body()).hasSize(8 << 20);
    }

    @Test
    void aLargeUploadFlowsThroughBothWindows() throws Exception {
        bothSides(true);
        String judged = call("read_file") + " ".repeat(3 << 20);
        for (String path : List.of("/mcp", "/upload")) {
            caller.open().send(request("POST", path), false).send(judged, true);
            Frames far = origin.accept();
            far.headers();
            assertThat(far.body().equals(judged)).isTrue();
        }
    }

    @Test
    void onlyARequestThatTheOriginDeclinedIsSentAgain() throws Exception {
        bothSides(true);
        Frames near = post(call("read_file"));
        origin.accept().send(new DefaultHttp2ResetFrame(Http2Error.REFUSED_STREAM));
        Frames again = origin.accept();
        again.headers();
        assertThat(again.body()).isEqualTo(call("read_file"));

        again.send(new DefaultHttp2ResetFrame(Http2Error.INTERNAL_ERROR));

        assertThat(near.headers()).containsEntry(":status", "502");
        assertThat(origin.acceptedNothing()).isTrue();
    }

    @Test
    void anOriginsGoAwayFinishesWhatItAcceptedAndMovesTheRest() throws Exception {
        bothSides(true);
        Frames first = post(call("read_file"));
        Frames accepted = origin.accept().send(status(200), false);
        first.headers();
        Frames second = post(call("read_file"));
        Channel connection = origin.accept().channel().parent();
        Http2FrameCodec codec = connection.pipeline().get(Http2FrameCodec.class);
        int last = ((Http2StreamChannel) accepted.channel()).stream().id();
        connection.eventLoop().execute(() -> {
            ChannelHandlerContext context = connection.pipeline().context(codec);
            codec.encoder().frameWriter().writeGoAway(context, last, 0, Unpooled.EMPTY_BUFFER, context.newPromise());
            context.flush();
        });

        Frames moved = origin.accept().send(status(201), true);
        accepted.send("done", true);

        assertThat(moved.channel().parent()).isNotSameAs(connection);
        assertThat(second.headers()).containsEntry(":status", "201");
        assertThat(first.body()).isEqualTo("done");
    }

    @Test
    void drainingSendsGoAwayAndFinishesOpenStreams() throws Exception {
        bothSides(true);
        Frames near = post(call("read_file"));
        Frames far = origin.accept();

        CompletableFuture<Void> drained =
                CompletableFuture.runAsync(() -> stage.server().drain(Duration.ofHours(1)));

        assertThat(caller.connection().next(Http2GoAwayFrame.class).errorCode()).isZero();
        far.send(status(200), false).send("ok", true);
        near.headers();
        assertThat(near.body()).isEqualTo("ok");
        await().until(drained::isDone);
    }

    @Test
    void aStreamThatADrainCutsHasItsOwnReason() throws Exception {
        bothSides(true);
        post(call("read_file"));
        origin.accept();

        stage.server().drain(Duration.ofMillis(50));

        assertThat(stage.decision("drain_timeout").path("tool").asString()).isEqualTo("read_file");
    }

    @Test
    void anHttp1CallerReachesAnOriginThatSpeaksOnlyHttp2() throws Exception {
        origin = stage.keep(Http2Peer.origin(true));
        Wire wire = stage.start(ALLOW_LIST)
                .inspected(origin.port())
                .send(Stage.post("/mcp", call("read_file"), "Connection: keep-alive"));

        Frames far = origin.accept();
        assertThat(far.headers()).doesNotContainKeys("host", "connection");
        far.send(status(200), false).send("ok", false).send(new DefaultHttp2Headers().add("x-sum", "1"), true);

        Message reply = wire.reply();
        assertThat(reply.text() + reply.header("x-sum")).isEqualTo("ok1");
        wire.send(head("GET /mcp"));
        Frames stream = origin.accept().send(status(200), false);
        stream.headers();
        wire.head();
        wire.close();
        assertThat(stream.next(Http2ResetFrame.class).errorCode()).isEqualTo(Http2Error.CANCEL.code());
    }

    @Test
    void anHttp2CallerReachesAnOriginThatSpeaksOnlyHttp1() throws Exception {
        Origin old = stage.tlsOrigin()
                .answers(Origin.STREAM.replace("OK\r\n", "OK\r\nKeep-Alive: timeout=5\r\n") + Message.chunk("ok")
                        + "0\r\n\r\n");
        caller = stage.keep(Http2Peer.caller(stage.start(ALLOW_LIST), old.port(), true));

        Frames near = caller.open()
                .send(request("POST", "/mcp").add("cookie", "a=1", "b=2"), false)
                .send(call("read_file"), true);

        assertThat(near.headers()).containsOnlyKeys(":status", "content-type");
        assertThat(near.body()).isEqualTo("ok");
        assertThat(old.onlyRequest().text()).isEqualTo(call("read_file"));
        assertThat(old.onlyRequest().header("cookie")).isEqualTo("a=1; b=2");
    }

    static Stream<Http2Headers> smugglers() {
        return Stream.of(
                request("POST", "/ HTTP/1.1\r\nHost: x\r\n\r\nPOST /mcp"),
                request("POST /mcp HTTP/1.1\r\nX:", "/"),
                request("POST", "/").add("x-a", "1\r\n\r\nPOST /mcp HTTP/1.1"),
                request("POST", "/").add("x-a: 1\r\nx-b", "1"),
                request("POST", "/").add("transfer-encoding", "chunked"),
                request("POST", "/").add("content-length", "0"),
                request("POST", "/mcp").add("content-length", "1"),
                request("POST", "/mcp").add("host", OTHER),
                request("POST", "/mcp").authority(OTHER),
                request("POST", "mcp"),
                request("CONNECT", "/"));
    }

    @ParameterizedTest
    @MethodSource("smugglers")
    void nothingInHttp2CanBeginASecondRequestInHttp1(Http2Headers head) throws Exception {
        Origin old = stage.tlsOrigin();
        caller = stage.keep(Http2Peer.caller(stage.start(ALLOW_LIST), old.port(), true));

        Object outcome = caller.open()
                .send(head, false)
                .send(Stage.post("/mcp", call("delete_record")), true)
                .next(Object.class);

        if (outcome instanceof Http2HeadersFrame answer) {
            assertThat(answer.headers().status().toString()).isIn("400", "421");
        } else {
            assertThat(outcome).isInstanceOf(Http2ResetFrame.class);
        }
        assertThat(old.received()).doesNotContain("/mcp", "delete_record");
    }
}
