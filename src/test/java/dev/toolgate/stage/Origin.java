package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.collect.Iterables;
import java.io.ByteArrayOutputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import javax.net.ssl.SSLContext;

/** A server on loopback that follows a script, and remembers every byte and request that reached it. */
public final class Origin implements Closeable {
    public static final String OK = "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok";
    public static final String STREAM =
            "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nTransfer-Encoding: chunked\r\n\r\n";

    /** What the origin does with a connection. */
    public interface Script {
        void run(Wire wire) throws Exception;
    }

    /** What the origin does with a whole request. */
    public interface Handler {
        void handle(Message request, Wire wire) throws Exception;
    }

    private final ServerSocket listener;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private final List<Socket> connections = new CopyOnWriteArrayList<>();
    private final List<Message> requests = new CopyOnWriteArrayList<>();
    private final ByteArrayOutputStream received = new ByteArrayOutputStream();
    private volatile Script script;
    private volatile Script onAccept = wire -> {};

    /** @param tls null for a plain server */
    public Origin(InetAddress address, SSLContext tls) throws IOException {
        listener = tls == null
                ? new ServerSocket(0, 512, address)
                : tls.getServerSocketFactory().createServerSocket(0, 512, address);
        answers(OK);
        threads.execute(this::accept);
    }

    public Origin runs(Script script) {
        this.script = script;
        return this;
    }

    /** Runs before anything is read, so a script that waits here holds up the gateway's TLS handshake. */
    public Origin onAccept(Script script) {
        onAccept = script;
        return this;
    }

    public Origin handles(Handler handler) {
        return runs(wire -> {
            for (Message head = wire.head(); head != null; head = wire.head()) {
                Message request = head.readBody(wire.in(), false);
                requests.add(request);
                handler.handle(request, wire);
            }
        });
    }

    public Origin answers(String reply) {
        return handles((request, wire) -> wire.send(reply));
    }

    public Origin echoes() {
        return runs(wire -> wire.in().transferTo(wire.socket().getOutputStream()));
    }

    public int port() {
        return listener.getLocalPort();
    }

    public int connections() {
        return connections.size();
    }

    public List<Message> requests() {
        return requests;
    }

    public Message onlyRequest() {
        return Iterables.getOnlyElement(requests);
    }

    /** Every byte read so far, inside TLS if there is any. */
    public String received() {
        return received.toString(ISO_8859_1);
    }

    private void accept() {
        try {
            while (true) {
                Socket socket = listener.accept();
                connections.add(socket);
                threads.execute(() -> serve(socket));
            }
        } catch (IOException | RejectedExecutionException closed) {
            // The test is over.
        }
    }

    private void serve(Socket socket) {
        try (Wire wire = Wire.on(socket)) {
            onAccept.run(wire);
            script.run(new Wire(socket, new InputStream() {
                @Override
                public int read() throws IOException {
                    byte[] one = new byte[1];
                    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
                }

                @Override
                public int read(byte[] into, int offset, int length) throws IOException {
                    int count = wire.in().read(into, offset, length);
                    received.write(into, offset, Math.max(count, 0));
                    return count;
                }
            }));
        } catch (Exception ended) {
            // The gateway may drop a connection at any point; tests assert on what was received.
        }
    }

    @Override
    public void close() throws IOException {
        listener.close();
        threads.shutdownNow();
        hangUp();
    }

    /** Closes every connection, but goes on listening. */
    public void hangUp() throws IOException {
        for (Socket connection : connections) {
            connection.close();
        }
    }
}
