package dev.toolgate.client;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.io.ByteStreams;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.EventSplitter;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.ServerEvent;
import dev.toolgate.net.Text;
import java.io.IOException;
import java.io.InputStream;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import javax.net.ssl.SSLHandshakeException;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** JSON-RPC over MCP's Streamable HTTP, one request at a time. */
final class RpcChannel {
    static final String STATELESS = "2026-07-28";

    private static final String SESSION = "Mcp-Session-Id";
    private static final String VERSION = "MCP-Protocol-Version";
    private static final long MAX_REPLY = BodyLimits.DEFAULTS.maxBytes();

    /** The server was reached, and gave no result. */
    static final class Declined extends IOException {
        Declined(String method, String how) {
            super("the server answered " + method + " with " + Text.printable(Text.cut(how, 300)));
        }
    }

    /** @param text the whole message as it came */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    record Reply(JsonNode result, byte[] text) {}

    private final HttpClient client;
    private final Endpoint server;
    private final HttpRequest.Builder template;
    private final Map<String, String> session = new HashMap<>();
    private int lastId;

    RpcChannel(HttpClient client, Endpoint server, HttpRequest.Builder headers) {
        this.client = client;
        this.server = server;
        this.template = headers.copy().uri(URI.create(server.url()));
    }

    void useVersion(String version) {
        session.put(VERSION, version);
    }

    Reply call(String method, Map<String, ?> params) throws IOException, InterruptedException {
        lastId++;
        HttpResponse<InputStream> reply =
                post(method, Map.of("jsonrpc", "2.0", "id", lastId, "method", method, "params", params));
        reply.headers().firstValue(SESSION).ifPresent(id -> session.put(SESSION, id));
        try (InputStream body = ByteStreams.limit(reply.body(), MAX_REPLY)) {
            if (reply.statusCode() != 200) {
                throw new Declined(method, "HTTP " + reply.statusCode());
            }
            return reply.headers().firstValue("content-type").orElse("").contains(ReplyFormat.EVENT_STREAM)
                    ? fromEvents(method, body)
                    : reply(method, body.readAllBytes());
        } catch (JacksonException e) {
            throw new Declined(method, "something that is not JSON, or is over " + MAX_REPLY + " bytes");
        }
    }

    void sendNotification(String method) throws IOException, InterruptedException {
        post(method, Map.of("jsonrpc", "2.0", "method", method)).body().close();
    }

    void endSession() throws InterruptedException {
        try {
            if (session.containsKey(SESSION)) {
                send(request().DELETE()).body().close();
            }
        } catch (IOException e) {
            // The server is left to drop the session by itself.
        }
    }

    /** A server need not end the stream after its reply. */
    private Reply fromEvents(String method, InputStream body) throws IOException {
        EventSplitter splitter = new EventSplitter();
        byte[] buffer = new byte[8192];
        for (int count = body.read(buffer); count >= 0; count = body.read(buffer)) {
            List<byte[]> messages = new ArrayList<>();
            splitter.add(Arrays.copyOf(buffer, count), piece -> messages.add(new ServerEvent(piece).data()));
            for (byte[] message : messages) {
                JsonNode json = JsonMapper.shared().readTree(message);
                if (!json.has("method") && json.path("id").asInt(0) == lastId) {
                    return reply(method, message);
                }
            }
        }
        throw new Declined(method, "a stream that holds no reply within " + MAX_REPLY + " bytes");
    }

    private static Reply reply(String method, byte[] message) throws Declined {
        JsonNode json = JsonMapper.shared().readTree(message);
        if (!json.path("result").isObject()) {
            throw new Declined(method, json.has("error") ? "the error " + json.get("error") : "no result");
        }
        return new Reply(json.get("result"), message);
    }

    private HttpResponse<InputStream> post(String method, Map<String, ?> message)
            throws IOException, InterruptedException {
        HttpRequest.Builder request = request()
                .setHeader("Content-Type", "application/json")
                .setHeader("Accept", "application/json, " + ReplyFormat.EVENT_STREAM);
        if (STATELESS.equals(session.get(VERSION))) {
            request.setHeader("Mcp-Method", method);
        }
        return send(request.POST(BodyPublishers.ofByteArray(JsonMapper.shared().writeValueAsBytes(message))));
    }

    private HttpRequest.Builder request() {
        HttpRequest.Builder request = template.copy();
        session.forEach(request::setHeader);
        return request;
    }

    private HttpResponse<InputStream> send(HttpRequest.Builder request) throws IOException, InterruptedException {
        try {
            return client.send(request.build(), BodyHandlers.ofInputStream());
        } catch (IOException e) {
            String cause = requireNonNullElse(
                    Throwables.getRootCause(e).getMessage(),
                    e instanceof ConnectException ? "the name is unknown, or nothing listens" : "the connection broke");
            throw new IOException(
                    "cannot reach " + server.authority() + (client.proxy().isPresent() ? " through the proxy: " : ": ")
                            + Text.printable(cause) + (e instanceof SSLHandshakeException ? " (see --ca)" : ""),
                    e);
        }
    }
}
