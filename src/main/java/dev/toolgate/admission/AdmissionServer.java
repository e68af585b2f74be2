package dev.toolgate.admission;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Host;
import dev.toolgate.tls.CertificateAuthority;
import dev.toolgate.tls.RenewingContext;
import java.io.Closeable;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/** Speaks {@code admission.k8s.io/v1} over TLS, with a certificate from the gateway's CA. */
public final class AdmissionServer implements Closeable {
    /** The API server takes 3 MiB, and sends an object's old version with its new. */
    private static final int MAX_BYTES = 7 << 20;

    /** This bounds the memory for requests, whoever sends them. */
    private static final int THREADS = 4;

    private final HttpsServer server;
    private final ExecutorService threads = Executors.newFixedThreadPool(
            THREADS,
            new ThreadFactoryBuilder()
                    .setNameFormat("toolgate-admission-%d")
                    .setDaemon(true)
                    .build());

    /** @param routes for each path, what is made of the {@code request} of a review */
    public AdmissionServer(
            InetSocketAddress address,
            Host name,
            Supplier<CertificateAuthority> ca,
            Map<String, Function<JsonNode, Answer>> routes)
            throws IOException {
        // The JDK's server has no other way to set these.
        System.setProperty("sun.net.httpserver.maxReqTime", "10");
        System.setProperty("sun.net.httpserver.nodelay", "true");
        try {
            server = HttpsServer.create(address, 0);
        } catch (IOException e) {
            throw new IOException("cannot listen on " + Authority.of(address) + ": " + e.getMessage(), e);
        }
        server.setHttpsConfigurator(new HttpsConfigurator(RenewingContext.of(ca, name, InstantSource.system())));
        routes.forEach((path, route) -> server.createContext(path, exchange -> serve(exchange, route)));
        server.setExecutor(threads);
        server.start();
    }

    public InetSocketAddress address() {
        return server.getAddress();
    }

    private static void serve(HttpExchange exchange, Function<JsonNode, Answer> route) throws IOException {
        try (exchange) {
            JsonNode request;
            try {
                request = JsonMapper.shared()
                        .readTree(exchange.getRequestBody().readNBytes(MAX_BYTES))
                        .path("request");
            } catch (JacksonException e) {
                request = MissingNode.getInstance();
            }
            if (!request.path("uid").isString() || !request.path("object").isObject()) {
                exchange.sendResponseHeaders(400, -1);
                return;
            }
            byte[] reply = JsonMapper.shared()
                    .writeValueAsBytes(
                            route.apply(request).toReview(request.path("uid").asString()));
            exchange.getResponseHeaders().set("Content-Type", "application/json");
            exchange.sendResponseHeaders(200, reply.length);
            exchange.getResponseBody().write(reply);
        }
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }
}
