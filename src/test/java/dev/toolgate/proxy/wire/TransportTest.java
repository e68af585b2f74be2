package dev.toolgate.proxy.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollSocketChannel;
import io.netty.channel.socket.nio.NioSocketChannel;
import java.nio.channels.SocketChannel;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.Test;

class TransportTest {
    @Test
    void theJdksSocketsAreProbedAfterAQuietMinute() throws Exception {
        try (SocketChannel socket = SocketChannel.open()) {
            assumeTrue(socket.supportedOptions().contains(ExtendedSocketOptions.TCP_KEEPIDLE));
            Transport.keepAlive(new NioSocketChannel(socket));

            assertThat(socket.socket().getKeepAlive()).isTrue();
            assertThat(socket.getOption(ExtendedSocketOptions.TCP_KEEPIDLE)).isEqualTo(60);
        }
    }

    @Test
    void soAreEpolls() {
        assumeTrue(Epoll.isAvailable());
        EpollSocketChannel socket = new EpollSocketChannel();
        Transport.keepAlive(socket);

        assertThat(socket.config().isKeepAlive()).isTrue();
        assertThat(socket.config().getTcpKeepIdle()).isEqualTo(60);
        socket.unsafe().closeForcibly();
    }
}
