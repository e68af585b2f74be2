package dev.toolgate.proxy.wire;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.channel.socket.ChannelInputShutdownEvent;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class InboundBufferTest {
    private final EmbeddedChannel channel = new EmbeddedChannel(new InboundBuffer());
    private final CompletableFuture<String> waiting = new CompletableFuture<>();

    @Test
    void aHangUpBehindHeldBytesEndsAWait() {
        channel.writeInbound(Unpooled.wrappedBuffer(new byte[1]));
        InboundBuffer.onEnd(channel, () -> waiting.cancel(false));
        assertThat(waiting).isNotDone();

        channel.pipeline().fireUserEventTriggered(ChannelInputShutdownEvent.INSTANCE);

        assertThat(waiting).isCancelled();
        channel.close();
    }

    @Test
    void soDoesOneThatCameFirst() {
        channel.close();
        InboundBuffer.onEnd(channel, () -> waiting.cancel(false));

        assertThat(waiting).isCancelled();
    }
}
