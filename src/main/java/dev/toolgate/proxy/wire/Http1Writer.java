package dev.toolgate.proxy.wire;

import dev.toolgate.net.ByteText;
import io.netty.buffer.ByteBuf;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOutboundHandlerAdapter;
import io.netty.channel.ChannelPromise;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMessage;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.AsciiString;
import io.netty.util.concurrent.FastThreadLocal;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Writes HTTP/1.1 messages. A head waits for the next part or flush, so that a small message is one buffer. Netty's
 * encoder makes several, writes a head a byte at a time, and turns each byte above 127 in a target into two.
 */
final class Http1Writer extends ChannelOutboundHandlerAdapter {
    /** How the end of a body is marked. */
    private enum Framing {
        /** The message can have no body, so any content is dropped. */
        NO_BODY,
        /** By its length, or by the end of the connection. */
        PLAIN,
        CHUNKED
    }

    private static final int MAX_COPIED = 4096;
    private static final FastThreadLocal<ByteText> TEXT = new FastThreadLocal<>() {
        @Override
        protected ByteText initialValue() {
            return new ByteText();
        }
    };

    @SuppressWarnings("NullAway.Init") // set as it joins the pipeline
    private ChannelHandlerContext context;

    private @Nullable HttpMessage head;
    private Framing framing = Framing.NO_BODY;

    @Override
    public void handlerAdded(ChannelHandlerContext added) {
        context = added;
    }

    void head(HttpMessage next, boolean mayHaveBody, boolean end) {
        writeWaitingHead();
        head = next;
        framing = !mayHaveBody
                ? Framing.NO_BODY
                : HttpUtil.isTransferEncodingChunked(next) ? Framing.CHUNKED : Framing.PLAIN;
        if (end && framing == Framing.CHUNKED) {
            content(LastHttpContent.EMPTY_LAST_CONTENT);
        }
    }

    /** Releases the part. */
    ChannelFuture content(HttpContent part) {
        try {
            ByteText text = takeHead();
            ByteBuf body = part.content();
            int size = framing == Framing.NO_BODY ? 0 : body.readableBytes();
            boolean chunk = framing == Framing.CHUNKED && size > 0;
            if (chunk) {
                endLine(text.add(Integer.toHexString(size)));
            }
            if (size > MAX_COPIED) {
                if (text.length() > 0) {
                    write(text);
                }
                ChannelFuture written = context.write(body.retain());
                if (!chunk) {
                    return written;
                }
                text.clear();
            } else if (size > 0) {
                int at = text.extend(size);
                body.getBytes(body.readerIndex(), text.array(), at, size);
            }
            if (chunk) {
                endLine(text);
            }
            if (framing == Framing.CHUNKED && part instanceof LastHttpContent last) {
                addFields(last.trailingHeaders(), endLine(text.add('0')));
            }
            return write(text);
        } finally {
            part.release();
        }
    }

    @Override
    public void write(ChannelHandlerContext unused, Object bytes, ChannelPromise promise) {
        writeWaitingHead();
        context.write(bytes, promise);
    }

    @Override
    public void flush(ChannelHandlerContext unused) {
        writeWaitingHead();
        context.flush();
    }

    @Override
    public void handlerRemoved(ChannelHandlerContext unused) {
        writeWaitingHead();
    }

    private void writeWaitingHead() {
        if (head != null) {
            write(takeHead());
        }
    }

    private ChannelFuture write(ByteText text) {
        return context.write(context.alloc().ioBuffer(text.length()).writeBytes(text.array(), 0, text.length()));
    }

    /** This thread's text, holding only the head that waited, if one did. */
    private ByteText takeHead() {
        ByteText text = TEXT.get().clear();
        HttpMessage waiting = head;
        head = null;
        if (waiting == null) {
            return text;
        }
        if (waiting instanceof HttpRequest request) {
            text.add(request.method().name()).add(' ').add(request.uri()).add(" HTTP/1.1");
        } else {
            HttpResponseStatus status = ((HttpResponse) waiting).status();
            text.add("HTTP/1.1 ").add(status.codeAsText().toString()).add(' ').add(status.reasonPhrase());
        }
        addFields(waiting.headers(), endLine(text));
        return text;
    }

    private static void addFields(HttpHeaders headers, ByteText text) {
        for (var fields = headers.iteratorCharSequence(); fields.hasNext(); ) {
            Map.Entry<CharSequence, CharSequence> field = fields.next();
            add(field.getKey(), text).add(':').add(' ');
            endLine(add(field.getValue(), text));
        }
        endLine(text);
    }

    private static ByteText add(CharSequence piece, ByteText text) {
        return piece instanceof AsciiString bytes
                ? text.add(bytes.array(), bytes.arrayOffset(), bytes.length())
                : text.add(piece.toString());
    }

    private static ByteText endLine(ByteText text) {
        return text.add('\r').add('\n');
    }
}
