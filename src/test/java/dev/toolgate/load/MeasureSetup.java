package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.errorprone.annotations.FormatMethod;
import dev.toolgate.net.Addresses;
import dev.toolgate.stage.Stage;
import io.netty.buffer.Unpooled;
import io.netty.channel.EventLoopGroup;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A fresh gateway and origin for one scenario, and the verdict on it. Sandbox N calls from 127.0.0.N. */
final class MeasureSetup implements AutoCloseable {
    static final int SANDBOXES = 9;
    static final byte[] SMALL_CALL = Stage.call("read_file").getBytes(UTF_8);

    private static final EventLoopGroup LOOPS = Pipelines.loops(2);

    /** For the bystander and its origin, so that they wait for the gateway and not for the load's own threads. */
    private static final EventLoopGroup QUIET_LOOP = Pipelines.loops(1);

    final OriginServer origin = new OriginServer(LOOPS);
    final OriginServer quietOrigin = new OriginServer(QUIET_LOOP);
    final GatewayProcess gateway;
    private final Path folder;
    private final Map<TrafficMode, SslContext> tls = new EnumMap<>(TrafficMode.class);
    private final List<String> expectedWarnings = new ArrayList<>();
    private volatile boolean broken;

    MeasureSetup(Path folder, Launch launch) throws IOException {
        this.folder = folder;
        Path originCa = GatewayProcess.prepare(folder, Stage.ORIGIN_CA.pem());
        Files.createDirectory(folder.resolve("policy"));
        write(
                "pods.yaml",
                IntStream.rangeClosed(1, SANDBOXES).mapToObj(MeasureSetup::pod).collect(Collectors.joining()));
        write("policy.yaml", Stage.ALLOW_LIST);
        gateway = GatewayProcess.capped(
                folder,
                launch.wrapper(),
                launch.javaOptions(),
                Stream.concat(Stream.of("--policy=policy"), launch.flags().stream())
                        .toArray(String[]::new));
        for (TrafficMode mode : EnumSet.complementOf(EnumSet.of(TrafficMode.PLAIN))) {
            Path trusted = mode == TrafficMode.RELAY ? originCa : folder.resolve("state/ca.pem");
            tls.put(
                    mode,
                    SslContextBuilder.forClient()
                            .trustManager(trusted.toFile())
                            .applicationProtocolConfig(Pipelines.alpn(mode.http2))
                            .build());
        }
    }

    static String pod(int number) {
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

    /** Warnings that contain this text do not fail the scenario. */
    void expectWarning(String text) {
        expectedWarnings.add(text);
    }

    void write(String name, String manifests) throws IOException {
        Path draft = Files.writeString(folder.resolve("draft"), manifests);
        Files.move(draft, folder.resolve("policy").resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }

    Connection connect(int sandbox, TrafficMode mode) throws IOException {
        return connect(sandbox, mode, origin);
    }

    Connection connect(int sandbox, TrafficMode mode, OriginServer to) throws IOException {
        return connect(sandbox, mode, to, mode.host());
    }

    Connection connect(int sandbox, TrafficMode mode, OriginServer to, String host) throws IOException {
        Client client =
                new Client(to.loops, gateway.proxyPort, true, host, to.port(mode.protocol), tls.get(mode), mode.http2);
        return new Connection(client, Addresses.parse("127.0.0." + sandbox), mode);
    }

    /** Makes an allowed call, and returns the milliseconds until the origin had confirmed every byte. */
    static double timeCall(Connection connection, byte[] body) throws IOException {
        long start = System.nanoTime();
        Exchange.Reply reply = connection.exchange().post("/mcp", body).reply();
        double millis = Figures.millisSince(start);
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

    /** Prints a figure, and whether it keeps its promise. */
    @FormatMethod
    void report(boolean kept, String format, Object... figures) {
        broken |= !kept;
        System.out.println((kept ? "  ok      " : "  BROKEN  ") + String.format(Locale.ROOT, format, figures));
    }

    /** Checks what every scenario promises, and says whether all was kept. */
    boolean conclude() throws IOException {
        List<String> warnings = gateway.warnings().stream()
                .filter(line -> expectedWarnings.stream().noneMatch(line::contains))
                .toList();
        report(
                warnings.isEmpty(),
                "%d leaks, errors or warnings in the log %s",
                warnings.size(),
                warnings.stream().limit(3).toList());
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
