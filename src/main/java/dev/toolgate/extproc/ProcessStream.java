package dev.toolgate.extproc;

import dev.toolgate.proxy.client.LoopContext;
import dev.toolgate.proxy.wire.Deadline;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.time.Duration;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One gRPC stream from Envoy. A message is read only when the one before it has its answer, which is all the
 * backpressure there is. Envoy takes a clean end of the stream as leave to carry on.
 */
final class ProcessStream extends ServerCall.Listener<ProcessingRequest> {
    private final ServerCall<ProcessingRequest, ProcessingResponse> call;
    private final LoopContext loop;
    private final BiFunction<ProcessStream, ProcessingRequest, EnvoyExchange> acceptor;
    private final Consumer<ProcessStream> onEnd;
    private final Deadline deadline;
    private @Nullable EnvoyExchange exchange;
    private boolean answerDue;
    private boolean readDue;
    private boolean halfClosed;
    private boolean closed;

    ProcessStream(
            ServerCall<ProcessingRequest, ProcessingResponse> call,
            LoopContext loop,
            BiFunction<ProcessStream, ProcessingRequest, EnvoyExchange> acceptor,
            Consumer<ProcessStream> onEnd) {
        this.call = call;
        this.loop = loop;
        this.acceptor = acceptor;
        this.onEnd = onEnd;
        this.deadline = new Deadline(loop.executor());
    }

    void start() {
        expectWithin(
                loop.settings().limits().headTimeout(),
                () -> close(Status.DEADLINE_EXCEEDED.withDescription("no request came (--head-timeout)")));
        call.sendHeaders(new Metadata());
        call.request(1);
    }

    /** Runs {@code otherwise} unless {@link #expectNothing} or the end of the stream comes first. */
    void expectWithin(Duration patience, Runnable otherwise) {
        if (!closed) {
            deadline.set(patience, otherwise);
        }
    }

    void expectNothing() {
        deadline.clear();
    }

    /** For any thread. */
    void tell(Consumer<EnvoyExchange> news) {
        loop.executor().execute(() -> {
            if (exchange != null && !closed) {
                news.accept(exchange);
            }
        });
    }

    @Override
    public void onMessage(ProcessingRequest message) {
        if (closed) {
            return;
        }
        answerDue = true;
        if (exchange == null) {
            expectNothing();
            exchange = acceptor.apply(this, message);
        }
        exchange.receive(message);
    }

    void answer(ProcessingResponse.Builder answer) {
        if (closed) {
            return;
        }
        call.sendMessage(answer.build());
        answerDue = false;
        readDue = true;
        // Later, so that the next message never finds its predecessor half dealt with.
        loop.executor().execute(halfClosed ? this::onHalfClose : this::onReady);
    }

    /** Sends the last answer. */
    void finish(ProcessingResponse.Builder answer) {
        if (!closed) {
            call.sendMessage(answer.build());
        }
        close(Status.OK);
    }

    void close(Status status) {
        if (!closed) {
            closed = true;
            deadline.cancel();
            call.close(status, new Metadata());
        }
    }

    @Override
    public void onReady() {
        if (readDue && !closed && call.isReady()) {
            readDue = false;
            call.request(1);
        }
    }

    @Override
    public void onHalfClose() {
        halfClosed = true;
        if (!answerDue) {
            if (exchange != null) {
                exchange.abandoned();
            }
            close(Status.OK);
        }
    }

    @Override
    public void onCancel() {
        onComplete();
    }

    @Override
    public void onComplete() {
        closed = true;
        deadline.cancel();
        if (exchange != null) {
            exchange.abandoned();
        }
        onEnd.accept(this);
    }
}
