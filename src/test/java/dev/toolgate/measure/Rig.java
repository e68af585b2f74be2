package dev.toolgate.measure;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import com.google.common.util.concurrent.Uninterruptibles;
import com.google.errorprone.annotations.FormatMethod;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Stage;
import io.netty.buffer.Unpooled;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A fresh gateway and origin for one scenario, and the verdict on it. Sandbox N calls from 127.0.0.N. */
final class Rig implements AutoCloseable {
    static final int SANDBOXES = 9;
    static final byte[] SMALL_CALL = Stage.call("read_file").getBytes(UTF_8);

    final Server origin = new Server(Connection.LOOPS);
    final Server quietOrigin = new Server(Connection.QUIET_LOOP);
    final GatewayProcess gateway;
    private final Path folder;
    private final Map<Way, SslContext> tls = new EnumMap<>(Way.class);
    private final List<String> expectedComplaints = new ArrayList<>();
    private volatile boolean broken;

    Rig(Path folder, String javaOptions) throws IOException {
        this.folder = folder;
        if (Files.exists(folder)) {
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
        Files.createDirectories(folder.resolve("policy"));
        Path originCa = Files.writeString(folder.resolve("origin-ca.pem"), Stage.ORIGIN_CA.pem());
        write(
                "pods.yaml",
                IntStream.rangeClosed(1, SANDBOXES).mapToObj(Rig::pod).collect(Collectors.joining()));
        write("policy.yaml", Stage.ALLOW_LIST);
        gateway = new GatewayProcess(folder, javaOptions);
        for (Way way : Way.values()) {
            Path trusted = way == Way.RELAY ? originCa : folder.resolve("state/ca.pem");
            tls.put(
                    way,
                    SslContextBuilder.forClient()
                            .trustManager(trusted.toFile())
                            .applicationProtocolConfig(Connection.alpn(way.http2))
                            .build());
        }
    }

    private static String pod(int number) {
        return """
                ---
                apiVersion: v1
                kind: Pod
                metadata: {name: sandbox-%d, namespace: agents}
                status: {podIP: 127.0.0.%<d}
                """.formatted(number);
    }

    Path state() {
        return folder.resolve("state");
    }

    /** A line of the gateway's log that holds this text breaks no promise. */
    void expectComplaint(String text) {
        expectedComplaints.add(text);
    }

    void write(String name, String manifests) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), manifests);
        Files.move(draft, folder.resolve("policy").resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    Connection connect(int sandbox, Way way) throws IOException {
        return connect(sandbox, way, origin);
    }

    Connection connect(int sandbox, Way way, Server to) throws IOException {
        return new Connection(
                to.loops, Addresses.parse("127.0.0." + sandbox), gateway.proxy, way, to.port(way.door), tls.get(way));
    }

    /** Makes an allowed call, and returns the milliseconds until the origin had confirmed every byte. */
    static double timeCall(Connection connection, byte[] body) throws IOException {
        long start = System.nanoTime();
        Exchange.Reply reply = connection.exchange().post("/mcp", body).reply();
        double millis = millisSince(start);
        if (!reply.equals(intact(body))) {
            throw new IOException("an allowed call got " + reply);
        }
        return millis;
    }

    /** What the origin answers when it got exactly this body. */
    static Exchange.Reply intact(byte[] body) {
        Payload.Digest sent = new Payload.Digest();
        sent.add(Unpooled.wrappedBuffer(body));
        return new Exchange.Reply(200, sent.toString());
    }

    static double millisSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e6;
    }

    static void rest(long millis) {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(millis));
    }

    /** Prints a figure, and whether it keeps its promise. */
    @FormatMethod
    void report(boolean kept, String format, Object... figures) {
        broken |= !kept;
        System.out.println((kept ? "  ok      " : "  BROKEN  ") + String.format(Locale.ROOT, format, figures));
    }

    /** Checks what every scenario promises, and says whether all was kept. */
    boolean conclude() throws IOException {
        List<String> complaints = gateway.complaints().stream()
                .filter(line -> expectedComplaints.stream().noneMatch(line::contains))
                .toList();
        report(
                complaints.isEmpty(),
                "%d leaks, errors or warnings in the log %s",
                complaints.size(),
                complaints.stream().limit(3).toList());
        Map<String, Long> reasons = gateway.reasons();
        report(!reasons.isEmpty() && reasons.getOrDefault("internal_error", 0L) == 0, "decisions: %s", reasons);
        return !broken;
    }

    @Override
    public void close() {
        gateway.close();
        origin.close();
        quietOrigin.close();
    }
}
