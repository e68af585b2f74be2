package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Streams;
import dev.toolgate.mcp.JsonRpc;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * One process of a stdio server, and the HTTP replies that await its messages. It serves either one session, or every
 * request of MCP 2026-07-28, which has none. Clients of that revision may choose the same ids, so theirs are replaced.
 */
final class Session implements ServerOutput.Listener {
    /** How long a server has to exit, once its input has ended. */
    static final Duration GRACE = Duration.ofSeconds(2);

    static final int INTERNAL_ERROR = -32603;
    private static final int METHOD_NOT_FOUND = -32601;
    private static final int MISSING_CAPABILITY = -32021;
    private static final int MAX_BACKLOG_BYTES = 8 << 20;

    /** @param token the key of the progress token that the server knows */
    private record Call(Frame request, @Nullable String token, HttpReply reply) {}

    final MirroredArguments mirrored = new MirroredArguments();

    private final StdioName name;
    private final boolean stateless;
    private final CompletableFuture<Process> process;
    private final ExecutorService writer = Executors.newSingleThreadExecutor(Daemons.named("toolgate-server-input"));

    /** By the key of the id that the server knows, oldest first. */
    private final Map<String, Call> calls = new LinkedHashMap<>();

    /** What the server sent while the client had no stream open. */
    private final Deque<byte[]> backlog = new ArrayDeque<>();

    private long backlogBytes;
    private @Nullable HttpReply stream;
    private long lastId;
    private long lastUsed = System.nanoTime();
    private boolean over;

    Session(StdioName name, boolean stateless, CompletableFuture<Process> process) {
        this.name = name;
        this.stateless = stateless;
        this.process = process;
        Future<?> unused = process.whenComplete((started, failure) -> {
            if (failure == null) {
                new ServerOutput(started.getInputStream(), this);
            } else {
                ended();
            }
        });
    }

    synchronized boolean isOver() {
        return over;
    }

    /** For how many nanoseconds no client has been waiting on it; 0 if one is. */
    synchronized long idleFor() {
        return calls.isEmpty() && stream == null ? System.nanoTime() - lastUsed : 0;
    }

    /** Sends a message on. The future completes once the server has taken it, or cannot. */
    synchronized CompletableFuture<?> post(Frame frame, byte[] message, HttpReply reply) {
        lastUsed = System.nanoTime();
        Frame.Id id = frame.requestId();
        if (over) {
            fail(reply, id);
        } else if (id == null) {
            return tell(frame, message, reply);
        } else if (stateless) {
            String own = Long.toString(++lastId);
            expect(own, new Call(frame, own, reply));
            return write(Frame.replace(
                    message,
                    frame.progressToken == null ? Map.of(id, own) : Map.of(id, own, frame.progressToken, own)));
        } else if (calls.containsKey(id.key())) {
            reply.error(400, id, StdioEndpoint.INVALID_REQUEST, "a call with this id still awaits its answer");
        } else {
            if (!Frame.INITIALIZE.equals(frame.method)) {
                reply.beginStream();
                flushBacklog(reply);
            }
            expect(id.key(), new Call(frame, frame.progressToken == null ? null : frame.progressToken.key(), reply));
            return write(message);
        }
        return CompletableFuture.completedFuture(null);
    }

    private CompletableFuture<?> tell(Frame frame, byte[] message, HttpReply reply) {
        reply.accepted();
        if (Frame.CANCELLED.equals(frame.method) && frame.about != null) {
            if (stateless) {
                return CompletableFuture.completedFuture(null); // its id may be another client's
            }
            Call cancelled = calls.remove(frame.about.key());
            if (cancelled != null) {
                cancelled.reply().endStream();
            }
        }
        return write(message);
    }

    private void expect(String key, Call call) {
        calls.put(key, call);
        call.reply().whenAbandoned(() -> abandon(key, call));
    }

    /** From 2026-07-28 on, closing the reply is how a client cancels over HTTP. Before, it means nothing. */
    private synchronized void abandon(String key, Call call) {
        if (calls.remove(key, call) && stateless && !over) {
            Future<?> unused = write(("{\"jsonrpc\":\"2.0\",\"method\":\"" + Frame.CANCELLED
                            + "\",\"params\":{\"requestId\":" + key + "}}")
                    .getBytes(UTF_8));
        }
    }

    /** Opens the stream for what belongs to no call, in place of any earlier one. */
    synchronized void listen(HttpReply reply) {
        if (stream != null) {
            stream.endStream();
        }
        stream = reply;
        reply.beginStream();
        flushBacklog(reply);
        reply.whenAbandoned(() -> stopListening(reply));
    }

    private synchronized void stopListening(HttpReply reply) {
        if (reply.equals(stream)) {
            stream = null;
            lastUsed = System.nanoTime();
        }
    }

    private CompletableFuture<?> write(byte[] message) {
        return CompletableFuture.runAsync(
                () -> {
                    try {
                        Lines.write(process.join().getOutputStream(), message);
                    } catch (IOException e) {
                        ended();
                    }
                },
                writer);
    }

    @Override
    public void message(Frame frame, byte[] line) {
        HttpReply used = route(frame, line);
        if (used != null) {
            used.awaitRoom();
        }
    }

    private synchronized @Nullable HttpReply route(Frame frame, byte[] line) {
        if (frame.method == null) {
            Call call = frame.id == null ? null : calls.remove(frame.id.key());
            if (call == null) {
                return null;
            }
            if (stateless && "tools/list".equals(call.request().method)) {
                mirrored.learn(line);
            }
            call.reply().last(stateless ? statusOf(frame.errorCode) : 200, restore(line, frame.id, call.request().id));
            return call.reply();
        }
        Call call = callOf(frame);
        if (call != null) {
            call.reply()
                    .event(
                            frame.progressToken == null
                                    ? restore(line, frame.about, call.request().id)
                                    : restore(line, frame.progressToken, call.request().progressToken));
            return call.reply();
        }
        if (stream != null) {
            stream.event(line);
        } else if (!stateless) {
            keep(line);
        }
        return stream;
    }

    /** A pipe does not say which call a message belongs to. Unless the message does, it is taken to be the newest. */
    private @Nullable Call callOf(Frame frame) {
        if (frame.progressToken != null && frame.id == null) {
            String token = frame.progressToken.key();
            return calls.values().stream()
                    .filter(call -> token.equals(call.token()))
                    .findFirst()
                    .orElse(null);
        }
        if (stateless && frame.about != null) {
            return calls.get(frame.about.key());
        }
        return Streams.findLast(
                        calls.values().stream().filter(call -> !"subscriptions/listen".equals(call.request().method)))
                .orElse(null);
    }

    private byte[] restore(byte[] line, Frame.@Nullable Id replaced, Frame.@Nullable Id original) {
        return stateless && replaced != null && original != null
                ? Frame.replace(line, Map.of(replaced, original.json()))
                : line;
    }

    /** The statuses that 2026-07-28 gives to the errors of the protocol itself. */
    private static int statusOf(int errorCode) {
        return switch (errorCode) {
            case METHOD_NOT_FOUND -> 404;
            case JsonRpc.HEADER_MISMATCH, MISSING_CAPABILITY, JsonRpc.UNSUPPORTED_VERSION -> 400;
            default -> 200;
        };
    }

    private void keep(byte[] line) {
        if (backlogBytes + line.length > MAX_BACKLOG_BYTES) {
            LoggerFactory.getLogger(Session.class)
                    .warn("a message of {} was dropped, as its client has no stream open", name.text());
        } else {
            backlog.add(line);
            backlogBytes += line.length;
        }
    }

    private void flushBacklog(HttpReply reply) {
        backlog.forEach(reply::event);
        backlog.clear();
        backlogBytes = 0;
    }

    @Override
    public synchronized void tooLarge(Frame frame) {
        Frame.Id id = frame.responseId();
        Call call = id == null ? null : calls.remove(id.key());
        if (call != null) {
            call.reply().error(200, call.request().id, INTERNAL_ERROR, ServerOutput.TOO_LARGE);
        }
    }

    /** Ends the server's input, kills it if it stays, and fails the calls that are left. */
    @Override
    public synchronized void ended() {
        if (over) {
            return;
        }
        over = true;
        calls.values().forEach(call -> fail(call.reply(), call.request().id));
        calls.clear();
        if (stream != null) {
            stream.endStream();
        }
        Future<?> unused = CompletableFuture.runAsync(this::closeInput, writer);
        writer.shutdown();
        unused = process.thenAcceptAsync(
                started -> started.toHandle().destroyForcibly(),
                CompletableFuture.delayedExecutor(GRACE.toMillis(), TimeUnit.MILLISECONDS));
    }

    private void closeInput() {
        try {
            process.join().getOutputStream().close();
        } catch (IOException hasGone) {
            // As was asked of it.
        }
    }

    private void fail(HttpReply reply, Frame.@Nullable Id id) {
        reply.error(
                id == null ? 404 : 200,
                id,
                INTERNAL_ERROR,
                "the stdio server " + name.text() + " has ended; its standard error may say why");
    }
}
