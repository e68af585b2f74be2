package dev.toolgate.extproc;

import static java.util.Objects.requireNonNull;

import com.google.common.primitives.Ints;
import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.proxy.SharedParts;
import dev.toolgate.proxy.client.LoopContext;
import dev.toolgate.tls.MutualTls;
import io.envoyproxy.envoy.service.ext_proc.v3.ExternalProcessorGrpc;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingResponse;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.health.v1.HealthCheckResponse.ServingStatus;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.protobuf.services.HealthStatusManager;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The gRPC listener. It runs on the proxy's event loops, and each of its streams is one HTTP request. */
public final class ExtProcServer implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(ExtProcServer.class);

    /** A body somewhat over the limit still gets a verdict that says so. */
    private static final int MESSAGE_MARGIN = 16 * 1024 * 1024;

    private final SharedParts gateway;
    private final Duration callerWait;
    private final HealthStatusManager health = new HealthStatusManager();
    private final Set<ProcessStream> open = ConcurrentHashMap.newKeySet();
    private final Server server;
    private final InetSocketAddress address;

    /** @param callerWait how long a request from an unknown caller waits for its Pod to be seen */
    public ExtProcServer(InetSocketAddress listen, @Nullable MutualTls tls, SharedParts gateway, Duration callerWait)
            throws IOException {
        this.gateway = gateway;
        this.callerWait = callerWait;
        report(ServingStatus.NOT_SERVING);
        // Otherwise the first request waits for the descriptors to be built, and Envoy's default patience is 200 ms.
        requireNonNull(ProcessingRequest.getDescriptor());
        NettyServerBuilder builder = NettyServerBuilder.forAddress(listen)
                .bossEventLoopGroup(gateway.group())
                .workerEventLoopGroup(gateway.group())
                .channelFactory(gateway.transport().listeners())
                .directExecutor()
                .maxInboundMessageSize(Ints.saturatedCast(gateway.settings().maxBodySize() + MESSAGE_MARGIN))
                // The streams of an Envoy that has vanished would count against its callers for ever.
                .keepAliveTime(1, TimeUnit.MINUTES)
                .permitKeepAliveTime(1, TimeUnit.SECONDS)
                .permitKeepAliveWithoutCalls(true)
                .addService(health.getHealthService())
                .addService(ServerServiceDefinition.builder(ExternalProcessorGrpc.SERVICE_NAME)
                        .addMethod(ExternalProcessorGrpc.getProcessMethod(), (call, metadata) -> accept(call))
                        .build());
        if (tls != null) {
            builder.sslContext(tls.serverContext());
        }
        try {
            server = builder.build().start();
        } catch (IOException e) {
            throw new IOException(
                    "cannot listen on " + Authority.of(listen) + ": " + RejectedException.rootMessage(e), e);
        }
        address = (InetSocketAddress) server.getListenSockets().get(0);
    }

    private ProcessStream accept(ServerCall<ProcessingRequest, ProcessingResponse> call) {
        LoopContext loop = gateway.currentLoop();
        ProcessStream stream = new ProcessStream(
                call,
                loop,
                (own, first) -> new EnvoyExchange(own, first, loop, gateway.quotas(), callerWait),
                open::remove);
        open.add(stream);
        stream.start();
        return stream;
    }

    public InetSocketAddress address() {
        return address;
    }

    /** Has what is open judged again. The first policy also makes the listener healthy. */
    public void policyChanged() {
        if (!server.isShutdown()) {
            report(ServingStatus.SERVING);
        }
        open.forEach(stream -> stream.tell(EnvoyExchange::policyChanged));
    }

    private void report(ServingStatus status) {
        health.setStatus(HealthStatusManager.SERVICE_NAME_ALL_SERVICES, status);
        health.setStatus(ExternalProcessorGrpc.SERVICE_NAME, status);
    }

    /** Frees the port, and tells Envoy to open no more streams. */
    public void stopListening() {
        health.enterTerminalState();
        server.shutdown();
    }

    /** Waits until that {@link System#nanoTime} for the open streams to end, and cuts the rest. */
    public void drain(long deadline) {
        if (!awaitNone(deadline)) {
            LOG.warn("cutting {} of Envoy's requests that are still open (--drain-timeout)", open.size());
        }
        cut();
    }

    /** Each is refused in so many words: a stream that merely broke would let its request go under failure_mode_allow. */
    private void cut() {
        open.forEach(stream -> stream.tell(EnvoyExchange::cut));
        awaitNone(System.nanoTime() + TimeUnit.SECONDS.toNanos(1));
    }

    /** The server's own termination would also wait for whoever watches its health. */
    private boolean awaitNone(long deadline) {
        while (!open.isEmpty() && deadline - System.nanoTime() > 0) {
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(10));
        }
        return open.isEmpty();
    }

    @Override
    public void close() {
        stopListening();
        cut();
        try {
            server.shutdownNow().awaitTermination(2, TimeUnit.SECONDS);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }
}
