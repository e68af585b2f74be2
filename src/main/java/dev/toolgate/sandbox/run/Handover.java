package dev.toolgate.sandbox.run;

import com.google.common.base.Splitter;
import dev.toolgate.net.Addresses;
import io.netty.channel.ServerChannel;
import io.netty.channel.epoll.Epoll;
import io.netty.channel.epoll.EpollServerSocketChannel;
import io.netty.channel.unix.DomainSocketAddress;
import io.netty.channel.unix.Socket;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Passes a listening socket from the sandbox to the gateway over a Unix socket. A socket stays in the network namespace
 * where it was made, so the gateway then accepts on the sandbox's loopback. No relay is needed, and no program outside
 * the sandbox can connect.
 */
public final class Handover implements Closeable {
    static final String HOST = "127.0.0.1";
    static final int PORT = 3128;

    private static final int BACKLOG = 4096;
    private static final int ADDRESS_BYTES = 26;

    /** Netty's sockets are non-blocking, so both sides poll. */
    private static final long POLL_MILLIS = 5;

    private final Path path;
    private final Socket server;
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
     * Runs in the sandbox before the command: sends the listener, and exits when the gateway closes the Unix socket.
     */
    public static void main(String[] arguments) throws IOException, InterruptedException {
        Epoll.ensureAvailability();
        Socket listener = Socket.newSocketStream();
        listener.bind(new InetSocketAddress(Addresses.parse(HOST), PORT));
        listener.listen(BACKLOG);
        Socket gateway = Socket.newSocketDomain();
        gateway.connect(new DomainSocketAddress(arguments[0]));
        gateway.sendFd(listener.intValue());
        while (gateway.recvFd() == 0) {
            Thread.sleep(POLL_MILLIS);
        }
    }

    /** The command that runs {@link #main}. */
    List<String> insideCommand() {
        return List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "--enable-native-access=ALL-UNNAMED",
                "-Dio.netty.noUnsafe=true",
                "-Djava.net.preferIPv4Stack=true",
                "-Djava.io.tmpdir=" + System.getProperty("java.io.tmpdir"),
                "-cp",
                System.getProperty("java.class.path"),
                Handover.class.getName(),
                path.toString());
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

    /** The sandbox's listener, or null if the sandbox ended first. The command starts on {@link #close}. */
    @Nullable
    ServerChannel receive(Process sandbox) throws IOException, InterruptedException {
        while (!sandbox.waitFor(POLL_MILLIS, TimeUnit.MILLISECONDS)) {
            if (connection == null) {
                int accepted = server.accept(new byte[ADDRESS_BYTES]);
                connection = accepted < 0 ? null : new Socket(accepted);
            } else {
                int listener = connection.recvFd();
                if (listener > 0) {
                    return new EpollServerSocketChannel(listener);
                }
            }
        }
        return null;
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
