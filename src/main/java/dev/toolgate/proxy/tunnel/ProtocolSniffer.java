package dev.toolgate.proxy.tunnel;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.toolgate.proxy.wire.InboundBuffer;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.AbstractSniHandler;
import io.netty.util.concurrent.Future;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Looks at a tunnel's first bytes without consuming them. They end up in the {@link InboundBuffer}, as sent. */
final class ProtocolSniffer extends ByteToMessageDecoder {
    private static final int MAX_HELLO = 64 * 1024;

    private final Runnable onFirstByte;
    private final Consumer<SniffedProtocol> onSniffed;
    private boolean begun;

    private ProtocolSniffer(Runnable onFirstByte, Consumer<SniffedProtocol> onSniffed) {
        this.onFirstByte = onFirstByte;
        this.onSniffed = onSniffed;
    }

    /** The channel's input must be waiting in a {@link InboundBuffer}; it is again when {@code onOpening} runs. */
    static void read(Channel channel, Runnable onFirstByte, Consumer<SniffedProtocol> onSniffed) {
        Consumer<SniffedProtocol> later = sniffed -> channel.eventLoop().execute(() -> onSniffed.accept(sniffed));
        channel.pipeline().addLast(new ProtocolSniffer(onFirstByte, later), new InboundBuffer());
        InboundBuffer.release(channel);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (!begun) {
            begun = true;
            onFirstByte.run();
        }
        SniffedProtocol.Kind kind = SniffedProtocol.classify(
                in.toString(in.readerIndex(), Math.min(in.readableBytes(), SniffedProtocol.MAX_LOOK), ISO_8859_1));
        if (kind == SniffedProtocol.Kind.TLS) {
            context.pipeline().replace(this, null, new HelloReader(onSniffed));
        } else if (kind != null) {
            found(context, kind);
        }
    }

    @Override
    protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (context.channel().isActive()) {
            found(context, in.isReadable() ? SniffedProtocol.Kind.OTHER : SniffedProtocol.Kind.NOTHING);
        }
    }

    private void found(ChannelHandlerContext context, SniffedProtocol.Kind kind) {
        context.pipeline().remove(this);
        onSniffed.accept(new SniffedProtocol(kind, null));
    }

    /** Waits for the whole hello, however many records and packets it is cut into. */
    private static final class HelloReader extends AbstractSniHandler<SniffedProtocol> {
        private final Consumer<SniffedProtocol> onSniffed;

        HelloReader(Consumer<SniffedProtocol> onSniffed) {
            super(MAX_HELLO, 0);
            this.onSniffed = onSniffed;
        }

        @Override
        protected Future<SniffedProtocol> lookup(ChannelHandlerContext context, @Nullable String serverName) {
            return context.executor().newSucceededFuture(new SniffedProtocol(SniffedProtocol.Kind.TLS, serverName));
        }

        @Override
        protected void onLookupComplete(
                ChannelHandlerContext context, @Nullable String serverName, Future<SniffedProtocol> sniffed) {
            context.pipeline().remove(this);
            onSniffed.accept(sniffed.getNow());
        }
    }
}
