package dev.toolgate.node;

import static java.nio.charset.StandardCharsets.US_ASCII;

import dev.toolgate.proxy.http.DoctorEndpoint;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.Socket;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashSet;
import java.util.Set;

/**
 * The first init container of an enrolled Pod. It ends only once a connection to somewhere else has been answered by
 * the node's gateway, which proves that the Pod is held, and it leaves the CA bundle behind. It runs at each Pod's
 * start, so it loads nothing but the JDK.
 */
public final class Hold {
    public static final String CONTAINER = "toolgate-hold";
    public static final String FOLDER = "/etc/toolgate-ca";
    public static final String BUNDLE = FOLDER + "/bundle.pem";

    private static final int CONNECT_MILLIS = 250;
    private static final int READ_MILLIS = 5000;
    private static final int PAUSE_MILLIS = 100;
    private static final int MAX_REPLY = 1 << 20;
    private static final String ETHERNET = "1";

    private Hold() {}

    public static void main(String[] arguments) throws IOException, InterruptedException {
        // Any address off the node would do. This one is the cluster's own, and nothing listens on its port 80.
        InetSocketAddress elsewhere = new InetSocketAddress(System.getenv("KUBERNETES_SERVICE_HOST"), 80);
        Set<String> said = new HashSet<>();
        while (true) {
            try {
                requireOneNetwork(Path.of("/sys/class/net"));
                String authorities = ask(elsewhere, System.getenv("POD_UID"));
                Path publicRoots = Path.of(System.getProperty("java.home"), "lib", "security", "cacerts.pem");
                Files.writeString(Path.of(BUNDLE), authorities.concat(Files.readString(publicRoots)));
                return;
            } catch (IOException e) {
                if (said.add(e.toString())) {
                    System.err.println("toolgate: waiting until this Pod is held by its node's gateway: "
                            .concat(String.valueOf(e.getMessage())));
                }
                Thread.sleep(PAUSE_MILLIS);
            }
        }
    }

    /** The test connection takes only one of them. */
    static void requireOneNetwork(Path devices) throws IOException {
        int up = 0;
        try (DirectoryStream<Path> all = Files.newDirectoryStream(devices)) {
            for (Path device : all) {
                boolean counts = Files.isDirectory(device)
                        && Files.readString(device.resolve("type")).strip().equals(ETHERNET)
                        && !Files.readString(device.resolve("operstate"))
                                .strip()
                                .equals("down");
                up += counts ? 1 : 0;
            }
        }
        if (up > 1) {
            throw new IOException("it has more than one network");
        }
    }

    /** Returns the CAs to trust. Only a gateway can tell this Pod's uid from its address, so that is the proof. */
    static String ask(InetSocketAddress elsewhere, String uid) throws IOException {
        try (Socket socket = new Socket(Proxy.NO_PROXY)) {
            socket.connect(elsewhere, CONNECT_MILLIS);
            socket.setSoTimeout(READ_MILLIS);
            socket.getOutputStream()
                    .write(("GET " + DoctorEndpoint.HOLD_PATH + " HTTP/1.0\r\nHost: " + DoctorEndpoint.HOST
                                    + "\r\n\r\n")
                            .getBytes(US_ASCII));
            String reply = new String(socket.getInputStream().readNBytes(MAX_REPLY), US_ASCII);
            String start = "\r\n\r\n".concat(uid).concat("\n");
            int found = reply.indexOf(start);
            if (found < 0 || !reply.endsWith("-----END CERTIFICATE-----\n")) {
                throw new IOException("what answered does not know this Pod");
            }
            return reply.substring(found + start.length());
        }
    }
}
