package dev.toolgate.sandbox.run;

import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import dev.toolgate.net.Addresses;
import dev.toolgate.proxy.Gateway;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollDatagramChannel;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Socket;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Passes listening sockets from the sandbox to the gateway over a Unix socket. A socket stays in the network namespace
 * where it was made, so the gateway then accepts on the sandbox's loopback. No relay is needed, and no program outside
 * the sandbox can connect.
 */
public final class Handover implements Closeable {
    static final String HOST = "127.0.0.1";
    static final int PORT = 3128;

    // These are above the ports that Linux hands out, and no server's usual one.
    static final int CAPTURE_PORT = 61001;
    static final int DNS_PORT = 61053;

    private static final int SOCKETS = 4;
    private static final int SOL_IP = 0;
    private static final int IP_TRANSPARENT = 19;

    private static final int BACKLOG = 4096;
    private static final int ADDRESS_BYTES = 26;

    /** Netty's sockets are non-blocking, so both sides poll. */
    private static final long POLL_MILLIS = 5;

    private final Path path;
    private final Socket server;
    private final List<Integer> received = new ArrayList<>();
    private @Nullable Socket connection;

    /** Waits at a Unix socket, which should be in a private folder. */
    Handover(Path path) throws IOException {
        if (!Epoll.isAvailable()) {
            throw new IOException("run needs Netty's epoll library, which did not load from "
                    + System.getProperty("java.io.tmpdir") + ": " + Epoll.unavailabilityCause());
        }
        this.path = path;
        server = Socket.newSocketDomain();
        server.bind(new DomainSocketAddress(path.toString()));
        server.listen(1);
    }

    /**
     * Runs in the sandbox before the command: sends the sockets, and exits when the gateway closes the Unix socket.
     */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Epoll.ensureAvailability();
        InetAddress loopback = Addresses.parse(HOST);
        Socket datagrams = Socket.newSocketDgram();
        if (arguments.length == 0) {
            return; // scripts/train only wants the classes loaded, for the cache
        }
        datagrams.bind(new InetSocketAddress(loopback, DNS_PORT));
        List<Socket> sockets = List.of(
                listening(new InetSocketAddress(loopback, PORT)),
                listening(new InetSocketAddress(CAPTURE_PORT)),
                listening(new InetSocketAddress(loopback, DNS_PORT)),
                datagrams);
        Socket gateway = Socket.newSocketDomain();
        gateway.connect(new DomainSocketAddress(arguments[0]));
        for (Socket socket : sockets) {
            gateway.sendFd(socket.intValue());
        }
        while (gateway.recvFd() == 0) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    private static Socket listening(InetSocketAddress address) throws IOException {
        Socket listener = Socket.newSocketStream();
        listener.bind(address);
        listener.listen(BACKLOG);
        return listener;
    }

    /** The command that runs {@link #main}, given a folder that it may write to. */
    List<String> insideCommand(Path scratch) {
        Path home = Path.of(System.getProperty("java.home"));
        Path cache = home.resolve("lib/handover.aot");
        List<String> command = Lists.newArrayList(home.resolve("bin/java").toString());
        if (Files.exists(cache)) {
            Collections.addAll(
                    command,
                    "-XX:AOTCache=" + cache,
                    "-Xlog:disable",
                    "-XX:+UnlockDiagnosticVMOptions",
                    "-XX:ArchiveRelocationMode=0",
                    "-XX:-AOTReplayTraining");
        }
        Collections.addAll(
                command,
                "-XX:TieredStopAtLevel=1",
                "-XX:CompileThresholdScaling=10",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-Dio.netty.noUnsafe=true",
                "-Djava.io.tmpdir=" + scratch,
                "-cp",
                System.getProperty("java.class.path"),
                Handover.class.getName(),
                path.toString());
        return command;
    }

    /** The real paths of the JDK and the class path, which both the gateway and {@link #main} load code from. */
    static List<Path> code() throws IOException {
        List<Path> code =
                new ArrayList<>(List.of(Path.of(System.getProperty("java.home")).toRealPath()));
        for (String entry : Splitter.on(File.pathSeparatorChar).split(System.getProperty("java.class.path"))) {
            if (Files.exists(Path.of(entry))) {
                code.add(Path.of(entry).toRealPath());
            }
        }
        return code;
    }

    /** Waits for the sockets, and returns false if the sandbox ended first. The command starts on {@link #close}. */
    boolean receive(Process sandbox) throws IOException, InterruptedException {
        while (!sandbox.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
            if (connection == null) {
                int accepted = server.accept(new byte[ADDRESS_BYTES]);
                connection = accepted < 0 ? null : new Socket(accepted);
            } else {
                for (int socket = connection.recvFd(); socket > 0; socket = connection.recvFd()) {
                    received.add(socket);
                }
                if (received.size() == SOCKETS) {
                    return true;
                }
            }
        }
        return false;
    }

    /** @param transparent whether the capture socket must take connections that keep their own destination */
    void giveTo(Gateway gateway, InetAddress caller, boolean transparent) throws IOException {
        if (transparent) {
            // Nothing inside may set this, but the user who made a namespace has every capability over it.
            new Socket(received.get(1)).setIntOpt(SOL_IP, IP_TRANSPARENT, 1);
        }
        gateway.adopt(new EpollServerSocketChannel(received.get(0)), caller);
        gateway.adoptCapture(
                new EpollServerSocketChannel(received.get(1)),
                new EpollServerSocketChannel(received.get(2)),
                new EpollDatagramChannel(received.get(3)),
                caller);
    }

    @Override
    public void close() throws IOException {
        server.close();
        Files.deleteIfExists(path);
        if (connection != null) {
            connection.close();
        }
    }
}
