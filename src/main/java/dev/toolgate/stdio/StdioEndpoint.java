package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.McpHeaders;
import dev.toolgate.mcp.McpVersions;
import dev.toolgate.mcp.ParsedBody;
import io.netty.buffer.ByteBufUtil;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * MCP's Streamable HTTP for one stdio server. It is an origin like any other: the gateway has judged each request that
 * comes here, and filters each reply. So it serves one URL only, and passes on only what reads as it was judged.
 */
final class StdioEndpoint {
    static final int INVALID_REQUEST = -32600;
    private static final int INVALID_PARAMS = -32602;

    private static final String STATELESS = "2026-07-28";
    private static final int MAX_SESSIONS = 16;
    private static final Pattern LOCAL_PAGE = Pattern.compile("https?://(localhost|127\\.0\\.0\\.1|\\[::1])(:\\d+)?");

    private final ServerCommand server;
    private final ServerSandboxes sandboxes;
    private final BodyLimits limits;
    private final Map<String, Session> sessions = new HashMap<>();

    /** The bytes that the server's processes have yet to read. */
    private final AtomicLong unread = new AtomicLong();

    /** Those that are starting, running or ending. The process of an evicted session takes time to exit. */
    private final AtomicInteger processes = new AtomicInteger();

    private @Nullable Session stateless;
    private @Nullable CompletableFuture<Process> first;

    StdioEndpoint(ServerCommand server, ServerSandboxes sandboxes, BodyLimits limits) {
        this.server = server;
        this.sandboxes = sandboxes;
        this.limits = limits;
    }

    /** Starts the process of the first client, so that it is ready sooner. */
    synchronized void start() {
        first = sandboxes.start(server);
    }

    synchronized void serve(FullHttpRequest request, HttpReply reply) {
        String origin = request.headers().get("origin");
        String method = request.method().name();
        if (!request.uri().equals(StdioName.PATH)) {
            reply.error(
                    404,
                    null,
                    INVALID_REQUEST,
                    "this server is at " + server.name().url());
        } else if (origin != null
                && !LOCAL_PAGE.matcher(origin).matches()
                && !server.name().url().equals(origin + StdioName.PATH)) {
            reply.error(403, null, INVALID_REQUEST, "a page of another origin may not call this server");
        } else if (method.equals("POST")) {
            post(request, reply);
        } else if (!request.headers().contains(HttpReply.SESSION)
                || !(method.equals("GET") || method.equals("DELETE"))) {
            reply.header("allow", "POST");
            reply.error(405, null, INVALID_REQUEST, "use POST, or GET or DELETE within a session");
        } else {
            Session session = sessionOf(request.headers(), null, reply);
            if (session != null && method.equals("GET")) {
                session.listen(reply);
            } else if (session != null) {
                session.ended();
                reply.last(200, new byte[0]);
            }
        }
    }

    private void post(FullHttpRequest request, HttpReply reply) {
        byte[] message = ByteBufUtil.getBytes(request.content());
        Frame frame = Frame.of(message);
        if (request.headers().contains("content-encoding")) {
            reply.error(415, null, INVALID_REQUEST, "a stdio server takes no Content-Encoding");
        } else if (frame.method == null && frame.id == null) {
            reply.error(400, null, INVALID_REQUEST, "the body is not a JSON-RPC message");
        } else if (unread.get() > limits.maxBytes()) {
            reply.error(503, frame.requestId(), Session.INTERNAL_ERROR, "the server is not reading its input");
        } else {
            Session session = choose(request.headers(), frame, message, reply);
            if (session != null) {
                Lines.flatten(message);
                int size = message.length;
                unread.addAndGet(size);
                Future<?> unused =
                        session.post(frame, message, reply).whenComplete((done, failure) -> unread.addAndGet(-size));
            }
        }
    }

    /** Null once the request has been refused. */
    private @Nullable Session choose(HttpHeaders headers, Frame frame, byte[] message, HttpReply reply) {
        String version = headers.get("mcp-protocol-version");
        if (frame.ownVersion != null
                || (version != null && version.compareTo(STATELESS) >= 0 && !headers.contains(HttpReply.SESSION))) {
            return stateless(headers, frame, message, reply);
        }
        if (!Frame.INITIALIZE.equals(frame.method)) {
            return sessionOf(headers, frame.requestId(), reply);
        }
        if (!makeRoom()) {
            reply.error(
                    503,
                    frame.requestId(),
                    Session.INTERNAL_ERROR,
                    "this server has " + MAX_SESSIONS + " sessions in use");
            return null;
        }
        String id = UUID.randomUUID().toString();
        Session session = open(false);
        sessions.put(id, session);
        reply.header(HttpReply.SESSION, id);
        return session;
    }

    /** The engine has checked that the headers which are there agree with the method and its subject. */
    private @Nullable Session stateless(HttpHeaders headers, Frame frame, byte[] message, HttpReply reply) {
        Frame.Id id = frame.requestId();
        if (id != null && (frame.ownVersion == null || !frame.hasCapabilities)) {
            reply.error(
                    400,
                    id,
                    INVALID_PARAMS,
                    "params._meta must give the protocol version and the client's capabilities");
        } else if (id != null && !Objects.equals(frame.ownVersion, headers.get("mcp-protocol-version"))) {
            reply.error(400, id, JsonRpc.HEADER_MISMATCH, "MCP-Protocol-Version disagrees with the body");
        } else if (id != null && !STATELESS.equals(frame.ownVersion)) {
            reply.last(
                    400,
                    JsonRpc.unsupportedVersion(id.json(), requireNonNull(frame.ownVersion), STATELESS)
                            .getBytes(UTF_8));
        } else if (id != null
                && (!headers.contains("mcp-method")
                        || (McpHeaders.subjectField(frame.method) != null && !headers.contains("mcp-name")))) {
            reply.error(400, id, JsonRpc.HEADER_MISMATCH, "Mcp-Method or Mcp-Name is missing");
        } else {
            if (stateless == null || stateless.isOver()) {
                stateless = open(true);
            }
            String header = ParsedBody.Message.TOOLS_CALL.equals(frame.method) && frame.name != null
                    ? stateless.mirrored.disagreeing(frame.name, message, headers)
                    : null;
            if (header == null) {
                return stateless;
            }
            reply.error(400, id, JsonRpc.HEADER_MISMATCH, header + " disagrees with the body");
        }
        return null;
    }

    private @Nullable Session sessionOf(HttpHeaders headers, Frame.@Nullable Id call, HttpReply reply) {
        String id = headers.get(HttpReply.SESSION);
        String version = headers.get("mcp-protocol-version");
        Session session = sessions.get(id);
        if (id == null) {
            reply.error(400, call, INVALID_REQUEST, "Mcp-Session-Id is missing; begin with initialize");
        } else if (session == null || session.isOver()) {
            reply.error(404, call, INVALID_REQUEST, "this session has ended");
        } else if (version != null && !McpVersions.KNOWN.contains(version)) {
            reply.error(400, call, INVALID_REQUEST, "MCP-Protocol-Version is not a known one");
        } else {
            return session;
        }
        return null;
    }

    /** Many clients never end their sessions, so the one that has been idle longest gives way. */
    private boolean makeRoom() {
        sessions.values().removeIf(Session::isOver);
        if (processes.get() >= 2 * MAX_SESSIONS) {
            return false;
        }
        if (sessions.size() < MAX_SESSIONS) {
            return true;
        }
        Optional<Session> idle = sessions.values().stream()
                .filter(session -> session.idleFor() > 0)
                .max(Comparator.comparingLong(Session::idleFor));
        idle.ifPresent(Session::ended);
        return idle.isPresent();
    }

    private Session open(boolean withoutSessions) {
        CompletableFuture<Process> process = first == null ? sandboxes.start(server) : first;
        first = null;
        processes.incrementAndGet();
        Future<?> unused =
                process.thenCompose(Process::onExit).whenComplete((ended, failure) -> processes.decrementAndGet());
        return new Session(server.name(), withoutSessions, process);
    }

    /** Ends the input of every process. */
    synchronized void stop() {
        if (first != null) {
            open(false).ended();
        }
        if (stateless != null) {
            stateless.ended();
        }
        sessions.values().forEach(Session::ended);
    }
}
