package dev.toolgate.demo;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.MissingNode;

/** An MCP server over TLS on loopback that reports every request it receives, whether or not it is valid. */
final class DemoServer implements AutoCloseable {
    static final String HOST = "mcp.example.com";
    static final String ADDRESS = "127.0.0.1";

    private static final int MAX_BODY = 1 << 20;
    private static final int NO_BODY = -1;
    private static final CharMatcher PRINTABLE = CharMatcher.inRange(' ', '~');

    private final CertificateAuthority authority = CertificateAuthority.ephemeral("Toolgate demo server CA");
    private final DemoTools tools = new DemoTools();
    private final BlockingQueue<String> received = new LinkedBlockingQueue<>();
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final HttpsServer server;

    DemoServer() throws IOException {
        server = HttpsServer.create(new InetSocketAddress(Addresses.parse(ADDRESS), 0), 0);
        server.setHttpsConfigurator(
                new HttpsConfigurator(authority.issue(Host.parse(HOST)).serverContext()));
        server.setExecutor(threads);
        server.createContext("/", this::serve);
        server.start();
    }

    URI url() {
        return URI.create("https://" + HOST + ":" + server.getAddress().getPort() + "/mcp");
    }

    String caPem() {
        return authority.pem();
    }

    /** One printable line for each request, in order of arrival. */
    BlockingQueue<String> received() {
        return received;
    }

    @Override
    public void close() {
        server.stop(0);
        threads.shutdownNow();
    }

    private void serve(HttpExchange exchange) throws IOException {
        try (exchange) {
            JsonNode message = read(exchange);
            String summary = (message.path("method").stringValue("") + " "
                            + message.at("/params/name").stringValue(""))
                    .strip();
            received.add(PRINTABLE
                    .negate()
                    .replaceFrom(summary.isEmpty() ? "an HTTP " + exchange.getRequestMethod() : summary, '?'));
            if (!exchange.getRequestMethod().equals("POST")) {
                exchange.getResponseHeaders().set("Allow", "POST");
                exchange.sendResponseHeaders(405, NO_BODY);
            } else if (message.has("id") && message.has("method")) {
                byte[] reply = (tools.answer(message) + "\n").getBytes(UTF_8);
                exchange.getResponseHeaders().set("Content-Type", "application/json");
                exchange.sendResponseHeaders(200, reply.length);
                exchange.getResponseBody().write(reply);
            } else {
                exchange.sendResponseHeaders(message.isObject() ? 202 : 400, NO_BODY);
            }
        }
    }

    private static JsonNode read(HttpExchange exchange) {
        try {
            return JsonMapper.shared().readTree(exchange.getRequestBody().readNBytes(MAX_BODY));
        } catch (JacksonException | IOException unreadable) {
            return MissingNode.getInstance();
        }
    }
}
