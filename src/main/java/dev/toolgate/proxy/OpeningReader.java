package dev.toolgate.proxy;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.toolgate.proxy.wire.Holding;
import io.netty.buffer.ByteBuf;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.handler.codec.ByteToMessageDecoder;
import io.netty.handler.ssl.AbstractSniHandler;
import io.netty.util.concurrent.Future;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Looks at a tunnel's first bytes without consuming them. They end up in the {@link Holding}, as sent. */
final class OpeningReader extends ByteToMessageDecoder {
    private static final int MAX_HELLO = 64 * 1024;

    private final Runnable onFirstByte;
    private final Consumer<Opening> onOpening;
    private boolean begun;

    private OpeningReader(Runnable onFirstByte, Consumer<Opening> onOpening) {
        this.onFirstByte = onFirstByte;
        this.onOpening = onOpening;
    }

    /** The channel's input must be waiting in a {@link Holding}; it is again when {@code onOpening} runs. */
    static void read(Channel channel, Runnable onFirstByte, Consumer<Opening> onOpening) {
        Consumer<Opening> later = opening -> channel.eventLoop().execute(() -> onOpening.accept(opening));
        channel.pipeline().addLast(new OpeningReader(onFirstByte, later), new Holding());
        Holding.release(channel);
    }

    @Override
    protected void decode(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (!begun) {
            begun = true;
            onFirstByte.run();
        }
        Opening.Kind kind = Opening.classify(
                in.toString(in.readerIndex(), Math.min(in.readableBytes(), Opening.MAX_LOOK), ISO_8859_1));
        if (kind == Opening.Kind.TLS) {
            context.pipeline().replace(this, null, new HelloReader(onOpening));
        } else if (kind != null) {
            found(context, kind);
        }
    }

    @Override
    protected void decodeLast(ChannelHandlerContext context, ByteBuf in, List<Object> out) {
        if (context.channel().isActive()) {
            found(context, in.isReadable() ? Opening.Kind.OTHER : Opening.Kind.NOTHING);
        }
    }

    private void found(ChannelHandlerContext context, Opening.Kind kind) {
        context.pipeline().remove(this);
        onOpening.accept(new Opening(kind, null));
    }

    /** Waits for the whole hello, however many records and packets it is cut into. */
    private static final class HelloReader extends AbstractSniHandler<Opening> {
        private final Consumer<Opening> onOpening;

        HelloReader(Consumer<Opening> onOpening) {
            super(MAX_HELLO, 0);
            this.onOpening = onOpening;
        }

        @Override
        protected Future<Opening> lookup(ChannelHandlerContext context, @Nullable String serverName) {
            return context.executor().newSucceededFuture(new Opening(Opening.Kind.TLS, serverName));
        }

        @Override
        protected void onLookupComplete(
                ChannelHandlerContext context, @Nullable String serverName, Future<Opening> opening) {
            context.pipeline().remove(this);
            onOpening.accept(opening.getNow());
        }
    }
}
