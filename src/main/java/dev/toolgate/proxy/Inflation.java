package dev.toolgate.proxy;

import dev.toolgate.mcp.Coding;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.UnfilterableException;
import io.netty.buffer.ByteBuf;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.embedded.EmbeddedChannel;
import io.netty.handler.codec.DecoderException;
import io.netty.handler.codec.compression.JdkZlibDecoder;
import io.netty.handler.codec.compression.ZlibWrapper;
import java.util.List;
import java.util.function.Consumer;

/** Undoes the content codings of a stream as its parts arrive. */
final class Inflation {
    private final EmbeddedChannel channel = new EmbeddedChannel();

    Inflation(List<Coding> codings, Consumer<byte[]> decoded) {
        for (Coding coding : codings) {
            channel.pipeline()
                    .addLast(new JdkZlibDecoder(coding == Coding.GZIP ? ZlibWrapper.GZIP : ZlibWrapper.ZLIB, true, 0));
        }
        channel.pipeline().addLast(new SimpleChannelInboundHandler<ByteBuf>() {
            @Override
            protected void channelRead0(ChannelHandlerContext context, ByteBuf part) {
                decoded.accept(ByteBufUtil.getBytes(part));
            }
        });
    }

    void add(byte[] part) throws UnfilterableException {
        try {
            channel.writeInbound(Unpooled.wrappedBuffer(part));
        } catch (DecoderException e) {
            throw ReplyFormat.undecodable();
        }
    }

    void close() {
        channel.pipeline().close();
    }
}
