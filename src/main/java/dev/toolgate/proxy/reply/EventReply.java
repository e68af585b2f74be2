package dev.toolgate.proxy.reply;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.enforce.ReplyGate;
import dev.toolgate.mcp.EventSplitter;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.ServerEvent;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.client.MeteredCaller;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import java.nio.ByteBuffer;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** An event stream. What has been passed on always ends between two events, so another can be put in. */
final class EventReply implements ReplyReader {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final ReplyPump pump;
    private final ReplyGate gate;
    private final MeteredCaller caller;
    private final long limit;
    private final StreamInput input;
    private final EventSplitter splitter = new EventSplitter();
    private ByteBuffer unsplit = NOTHING;

    /** The size of the piece being screened. Its job has the splitter meanwhile. */
    private long inStep;

    private @Nullable HttpHeaders trailers;
    private boolean ended;
    private Runnable endSession = () -> {};

    EventReply(ReplyPump pump, ReplyGate gate, MeteredCaller caller, ReplyFormat format, long limit) {
        this.pump = pump;
        this.gate = gate;
        this.caller = caller;
        this.limit = limit;
        this.input = new StreamInput(format.codings());
    }

    @Override
    public void add(byte[] part) {
        input.add(part);
    }

    @Override
    public void end(HttpHeaders trailers) {
        this.trailers = trailers;
    }

    @Override
    public long held() {
        return input.held() + unsplit.capacity() + (inStep > 0 ? inStep : splitter.held());
    }

    @Override
    public @Nullable Step next() throws UnfilterableException {
        if (!unsplit.hasRemaining() && !input.isEmpty()) {
            unsplit = input.take();
            return Step.onLoop(unsplit.remaining(), () -> {});
        }
        if (unsplit.hasRemaining()) {
            boolean whole = splitter.readPiece(unsplit);
            if (splitter.held() > limit) {
                throw ReplyFormat.tooLarge(limit);
            }
            return whole ? screening() : Step.onLoop(0, () -> {});
        }
        unsplit = NOTHING;
        HttpHeaders last = trailers;
        if (last == null || ended) {
            return null;
        }
        if (splitter.held() > 0) {
            return screening();
        }
        ended = true;
        return Step.onLoop(0, () -> pump.send(new DefaultLastHttpContent(Unpooled.EMPTY_BUFFER, last)));
    }

    private Step screening() {
        inStep = splitter.held();
        return new Step(inStep, () -> splitter.isJson() ? screenJson(splitter.take()) : screenEvent(splitter.take()));
    }

    private CompletableFuture<Sequel> screenJson(byte[] body) {
        return gate.screen(() -> body)
                .thenApply(outcome -> () ->
                        pass(outcome, outcome instanceof ReplyGate.Outcome.Replace replace ? replace.message() : body));
    }

    private CompletableFuture<Sequel> screenEvent(byte[] piece) {
        ServerEvent event = new ServerEvent(piece);
        byte[] data = event.data();
        if (data.length == 0) {
            return CompletableFuture.completedFuture(() -> pass(new ReplyGate.Outcome.Pass(), piece));
        }
        String endpoint =
                gate.request().method().equals("GET") && event.namesEndpoint() ? new String(data, UTF_8).strip() : null;
        return gate.screen(() -> data).thenApply(outcome -> {
            byte[] shown = outcome instanceof ReplyGate.Outcome.Replace replace ? event.with(replace.message()) : piece;
            return () -> {
                if (endpoint != null) {
                    follow(endpoint);
                }
                pass(outcome, shown);
            };
        });
    }

    private void pass(ReplyGate.Outcome outcome, byte[] piece) {
        inStep = 0;
        if (pump.passes(outcome)) {
            pump.send(new DefaultHttpContent(Unpooled.wrappedBuffer(piece)));
        }
    }

    private void follow(String endpoint) throws UnfilterableException {
        Request post = gate.follow(endpoint);
        endSession.run();
        if (pump.filters()) {
            endSession = caller.loop().sessions().open(caller, post, this::putIn);
        }
    }

    private void putIn(byte[] message) {
        if (!ended) {
            pump.send(new DefaultHttpContent(Unpooled.wrappedBuffer(ServerEvent.carrying(message))));
            pump.advance();
            pump.flush();
        }
    }

    @Override
    public void close() {
        ended = true;
        endSession.run();
        input.close();
    }
}
