package dev.toolgate.proxy;

import static dev.toolgate.stage.Stage.*;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.SocketException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Where only the end of the connection ends the data, a part is never taken for the whole. */
class ResetTest {
    private static final String BANNER = "SSH-2.0-Test\r\n";

    @RegisterExtension
    final Stage stage = new Stage();

    private final CountDownLatch read = new CountDownLatch(1);

    private static void reset(Wire wire) throws IOException {
        wire.socket().setSoLinger(true, 0);
        wire.close();
    }

    private Wire relayedTo(Origin origin) throws Exception {
        Wire wire = stage.start("").tunnel(OTHER, origin.port()).send(BANNER);
        assertThat(wire.read(BANNER.length())).isEqualTo(BANNER);
        return wire;
    }

    @Test
    void anOriginsResetCrossesARelayedTunnel() throws Exception {
        Wire wire = relayedTo(stage.plainOrigin().runs(far -> {
            far.send(far.read(BANNER.length()));
            read.await();
            reset(far);
        }));
        read.countDown();

        assertThatThrownBy(() -> wire.read(1)).isInstanceOf(SocketException.class);
    }

    @Test
    void soDoesACallers() throws Exception {
        CompletableFuture<String> rest = new CompletableFuture<>();
        reset(relayedTo(stage.plainOrigin().runs(far -> {
            far.send(far.read(BANNER.length()));
            try {
                rest.complete(far.read(1));
            } catch (SocketException e) {
                rest.complete("reset");
            }
        })));

        assertThat(rest.get(20, TimeUnit.SECONDS)).isEqualTo("reset");
    }

    @Test
    void aRevokedTunnelIsReset() throws Exception {
        Wire wire = relayedTo(stage.plainOrigin().echoes());
        stage.change(profile("- {name: no, match: [{domains: ['*']}], actions: {block: {}}}"));

        assertThatThrownBy(() -> wire.read(1)).isInstanceOf(SocketException.class);
    }

    @Test
    void aCleanEndStaysClean() throws Exception {
        Wire wire = relayedTo(stage.plainOrigin().runs(far -> far.send(far.read(BANNER.length()))));

        assertThat(wire.in().read()).isEqualTo(-1);
    }

    private Wire http10(boolean tls, Origin.Script ending) throws Exception {
        Origin origin = (tls ? stage.tlsOrigin() : stage.plainOrigin()).handles((request, far) -> {
            far.send(Origin.STREAM + Message.chunk("part"));
            read.await();
            ending.run(far);
        });
        stage.start(ALLOW_LIST);
        Wire wire = tls ? stage.inspected(origin.port()) : stage.tunnel(MCP, origin.port());
        wire.send("GET / HTTP/1.0\r\nHost: " + MCP + "\r\n\r\n").head();
        assertThat(wire.read(4)).isEqualTo("part");
        read.countDown();
        return wire;
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void anHttp10CallerIsResetIfItsReplyIsCutShort(boolean tls) throws Exception {
        Wire wire = http10(tls, Wire::close);

        assertThatThrownBy(() -> wire.read(1)).isInstanceOfAny(SocketException.class, SSLException.class);
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void andNotIfItIsWhole(boolean tls) throws Exception {
        assertThat(http10(tls, far -> far.send("0\r\n\r\n")).in().read()).isEqualTo(-1);
    }
}
