package dev.toolgate.stdio;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.enforce.Enforcer;
import dev.toolgate.enforce.Front;
import dev.toolgate.enforce.PendingDecision;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Text;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.http.LocalReply;
import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.Condition;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** The enforcer's front for a client on a pipe. Each line is judged as a POST to the server's URL. */
public final class StdioFront {
    /** How long a decision that waits keeps later messages behind it. Short waits so leave the order as it was. */
    private static final Duration HOLDS_THE_LINE = Duration.ofMillis(500);

    private static final int ACCEPTED = 202;

    /**
     * What one client can cost.
     *
     * @param lineBytes the longest line that is judged
     * @param openCalls how many calls may await an answer
     * @param waitingBytes the most that is held of messages whose decisions wait
     */
    public record Bounds(long lineBytes, int openCalls, long waitingBytes) {}

    /** What is read from a peer, and what is written to it. */
    public record Pipes(InputStream in, OutputStream out) {
        public static Pipes standard() {
            return new Pipes(new FileInputStream(FileDescriptor.in), new FileOutputStream(FileDescriptor.out));
        }

        public static Pipes of(Process process) {
            return new Pipes(process.getInputStream(), process.getOutputStream());
        }
    }

    private final InputStream fromClient;
    private final Authority server;
    private final Enforcer enforcer;
    private final DecisionSink records;
    private final Bounds bounds;
    private final PipeCaller caller;
    private final Condition settled;
    private final Replies replies;
    private final Set<Line> undecided = new LinkedHashSet<>();
    private OutputStream toServer = OutputStream.nullOutputStream();
    private @Nullable ServerOutput fromServer;
    private boolean finished;

    public StdioFront(
            StdioName name,
            InetAddress client,
            Supplier<Snapshot> policy,
            Enforcer enforcer,
            DecisionSink records,
            Bounds bounds,
            Pipes pipes) {
        this.server = name.authority();
        this.enforcer = enforcer;
        this.fromClient = pipes.in();
        this.records = records;
        this.bounds = bounds;
        this.caller = new PipeCaller(client, policy);
        this.settled = caller.lock.newCondition();
        this.replies = new Replies(new BufferedOutputStream(pipes.out()));
    }

    /** Starts to carry messages between the client and that server. */
    public void connect(Pipes pipes) {
        toServer = pipes.out();
        fromServer = new ServerOutput(pipes.in(), replies);
        Daemons.start("toolgate-client-input", () -> read(new Lines(fromClient)));
    }

    /** Once the server has ended, delivers what it wrote and records all that is left. */
    public void finish() throws InterruptedException {
        if (fromServer != null) {
            fromServer.drain();
        }
        caller.lock.lock();
        try {
            finished = true;
            List.copyOf(undecided).forEach(line -> line.interrupt(serverGone()));
            replies.finish();
        } finally {
            caller.lock.unlock();
        }
    }

    private void read(Lines lines) {
        try {
            for (byte[] line = lines.next(bounds.lineBytes()); line != null; line = lines.next(bounds.lineBytes())) {
                take(line, line.length > bounds.lineBytes() ? Frame.of(lines.whole(line)) : Frame.of(line));
            }
        } catch (IOException | InterruptedException e) {
            LoggerFactory.getLogger(StdioFront.class).warn("cannot read standard input: {}", e.toString());
        } finally {
            endInput();
        }
    }

    private void take(byte[] bytes, Frame frame) throws InterruptedException {
        caller.lock.lock();
        try {
            if (finished || withdraws(frame)) {
                return;
            }
            Line line = new Line(bytes, frame);
            line.admit();
            long left = HOLDS_THE_LINE.toNanos();
            while (undecided.contains(line) && left > 0) {
                left = settled.awaitNanos(left);
            }
            if (undecided.contains(line)
                    && undecided.stream().mapToLong(one -> one.bytes.length).sum() > bounds.waitingBytes()) {
                line.interrupt(Verdict.Deny.blocked(
                        Reason.BODY_MEMORY_FULL,
                        429,
                        "too much is waiting for a decision (--max-body-memory-per-caller)"));
            }
        } finally {
            caller.lock.unlock();
        }
    }

    /** If that cancels a call that is still undecided, the server hears of neither. */
    private boolean withdraws(Frame frame) {
        if (Frame.CANCELLED.equals(frame.method) && frame.about != null) {
            for (Line line : undecided) {
                Frame.Id id = line.frame.requestId();
                if (id != null && id.key().equals(frame.about.key())) {
                    line.withdrawn = true;
                    line.interrupt(Verdict.Deny.failed(Reason.CALLER_HUNG_UP, 400, "the caller cancelled the call"));
                    return true;
                }
            }
        }
        return false;
    }

    private void endInput() {
        caller.lock.lock();
        try {
            while (!undecided.isEmpty()) {
                settled.awaitUninterruptibly();
            }
            toServer.close();
        } catch (IOException serverHasGone) {
            // Its exit ends this process.
        } finally {
            caller.lock.unlock();
        }
    }

    private static Verdict.Deny serverGone() {
        return Verdict.Deny.failed(Reason.ORIGIN_FAILED, 502, "the server has ended, or closed its input");
    }

    /** One message of the client. All of it runs under the caller's lock. */
    private final class Line implements Front {
        private final Frame frame;
        private final Request request;
        private final DecisionRecorder recorder = new DecisionRecorder(records, caller, DecisionRecord.Kind.REQUEST);
        private byte[] bytes;
        private @Nullable PendingDecision decision;
        private boolean withdrawn;

        Line(byte[] bytes, Frame frame) {
            this.bytes = bytes;
            this.frame = frame;
            String version = frame.ownVersion == null ? replies.version() : frame.ownVersion;
            Headers headers = version == null
                    ? Headers.of("content-type", "application/json")
                    : Headers.of("content-type", "application/json", "mcp-protocol-version", version);
            request = new Request("POST", "https", server, StdioName.PATH, headers);
            recorder.request(request);
        }

        void admit() {
            undecided.add(this);
            decision = enforcer.admit(recorder, new Message.Http(request, true), this);
        }

        void interrupt(Verdict.Deny cause) {
            requireNonNull(decision).interrupt(cause);
        }

        @Override
        public CompletableFuture<Body> body() {
            return CompletableFuture.completedFuture(Body.of(bytes));
        }

        @Override
        public void progress(String callId, String notification) {
            try {
                replies.send(notification.getBytes(UTF_8));
            } catch (IOException clientHasGone) {
                interrupt(RejectedException.hungUp().denial());
            }
        }

        @Override
        public void allow(Permit permit) {
            Frame.Id id = frame.requestId();
            if (!permit.isCurrent()) {
                permit.renew();
            } else if (id != null && replies.openCalls() >= bounds.openCalls()) {
                deny(permit.failure(Verdict.Deny.blocked(
                        Reason.TOO_MANY_STREAMS,
                        429,
                        bounds.openCalls() + " calls await an answer (--max-streams-per-caller)")));
            } else {
                send(id, permit);
            }
        }

        private void send(Frame.@Nullable Id id, Permit permit) {
            permit.connectedTo(caller.address());
            if (id != null) {
                replies.expect(id, frame, request, permit);
            }
            try {
                Lines.write(toServer, bytes);
            } catch (IOException e) {
                deny(permit.failure(serverGone()));
                return;
            }
            if (id == null) {
                permit.finish(ACCEPTED);
            }
            if (Frame.CANCELLED.equals(frame.method) && frame.about != null) {
                replies.forget(frame.about);
            }
            settle();
        }

        @Override
        public void deny(Verdict.Deny denial) {
            settle();
            Frame.Id id = frame.requestId();
            // JSON-RPC answers what it cannot read with a null id, and never answers a notification or a response.
            boolean unanswerable = id == null && (frame.method != null || frame.id != null);
            if (withdrawn || unanswerable) {
                recorder.record(denial, 0);
                if (!withdrawn) {
                    LoggerFactory.getLogger(StdioFront.class)
                            .warn(
                                    "a message that takes no reply was not sent: {}",
                                    Text.printable(denial.decision().explanation()));
                }
                return;
            }
            Verdict.Deny inJsonRpc = denial.inJsonRpc(id == null ? "null" : id.json(), false);
            Denial reply = inJsonRpc.denial();
            recorder.record(inJsonRpc, reply.status());
            try {
                replies.send(LocalReply.of(reply).body().getBytes(UTF_8));
            } catch (IOException clientHasGone) {
                // The end of its input follows.
            }
        }

        private void settle() {
            bytes = new byte[0];
            undecided.remove(this);
            settled.signalAll();
        }
    }
}
