package dev.toolgate.proxy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Http2Peer;
import dev.toolgate.stage.Http2Peer.Frames;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import io.netty.channel.Channel;
import java.io.IOException;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Many requests at once, to an origin that the caller has no connection to yet. */
class BurstTest {
    private static final int REQUESTS = 200;

    @RegisterExtension
    final Stage stage = new Stage();

    private List<Frames> burst(int port) throws IOException {
        Http2Peer caller = stage.keep(Http2Peer.caller(stage, port, true));
        return Stream.generate(() -> caller.open().send(Http2Peer.request("GET", "/"), true))
                .limit(REQUESTS)
                .toList();
    }

    private Origin silentOrigin() throws IOException {
        return stage.plainOrigin().runs(wire -> wire.untilClosed());
    }

    @Test
    void theyShareConnectionsToAnHttp2Origin() throws Exception {
        Http2Peer origin = stage.keep(Http2Peer.origin(true));
        stage.start(Stage.ALLOW_LIST);

        burst(origin.port());

        Set<Channel> connections = new HashSet<>();
        for (int i = 0; i < REQUESTS; i++) {
            connections.add(origin.accept().channel().parent());
        }
        assertThat(connections).hasSizeLessThan(REQUESTS / 2);
    }

    @Test
    void eachGetsAConnectionOfItsOwnToAnHttp1OriginThatHoldsThemAll() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.STREAM);
        stage.start(Stage.ALLOW_LIST);

        for (Frames request : burst(origin.port())) {
            assertThat(request.headers()).containsEntry(":status", "200");
        }
        assertThat(origin.connections()).isEqualTo(REQUESTS);
    }

    @Test
    void oneTimeoutAnswersAllThatWaitForTheSameOrigin() throws Exception {
        Origin origin = silentOrigin();
        stage.start(Stage.ALLOW_LIST, "--connect-timeout=2s");

        for (Frames request : burst(origin.port())) {
            assertThat(request.headers()).containsEntry(":status", "504");
        }
        assertThat(origin.connections()).isLessThan(REQUESTS / 2);
    }

    @Test
    void nothingIsDialledForThoseThatWereCancelledWhileTheyWaited() throws Exception {
        Origin origin = silentOrigin();
        stage.start(Stage.ALLOW_LIST);
        burst(origin.port()).forEach(request -> request.channel().close());
        await().until(() -> stage.decisions().size() == REQUESTS);
        int dialled = origin.connections();

        origin.hangUp();

        await().during(Duration.ofMillis(300)).until(() -> origin.connections() == dialled);
        assertThat(dialled).isLessThan(REQUESTS / 2);
    }
}
