package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Multimaps;
import dev.toolgate.net.Addresses;
import java.io.Closeable;
import java.io.IOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/** A DNS server on loopback that knows a few names, and remembers what it was asked. */
public final class Dns implements Closeable {
    private static final int HEADER = 12;
    private static final int TYPE_A = 1;
    private static final int NAME_ERROR = 3;

    private final DatagramSocket socket = new DatagramSocket(0, Stage.LOOPBACK);
    private final ListMultimap<String, InetAddress> records =
            Multimaps.synchronizedListMultimap(ArrayListMultimap.create());
    private final Map<String, Integer> errors = new ConcurrentHashMap<>();
    private final List<String> asked = new CopyOnWriteArrayList<>();

    public Dns() throws IOException {
        new Thread(this::serve).start();
    }

    public Dns knows(String name, String... addresses) {
        records.replaceValues(name, Stream.of(addresses).map(Addresses::parse).toList());
        return this;
    }

    /** Answers questions of that type about the name with an error: 2 is SERVFAIL, and 5 is REFUSED. */
    public Dns fails(String name, int type, int code) {
        errors.put(name + " " + type, code);
        return this;
    }

    public String flag() {
        return "--dns-server=127.0.0.1:" + socket.getLocalPort();
    }

    /** The names whose IPv4 addresses were asked for, once for each question. */
    public List<String> asked() {
        return asked;
    }

    private void serve() {
        try {
            while (true) {
                DatagramPacket query = new DatagramPacket(new byte[512], 512);
                socket.receive(query);
                ByteBuffer reply = answer(query.getData()).flip();
                byte[] bytes = new byte[reply.remaining()];
                reply.get(bytes);
                socket.send(new DatagramPacket(bytes, bytes.length, query.getSocketAddress()));
            }
        } catch (IOException closed) {
            // The test is over.
        }
    }

    private ByteBuffer answer(byte[] query) {
        StringJoiner labels = new StringJoiner(".");
        int at = HEADER;
        for (; query[at] != 0; at += query[at] + 1) {
            labels.add(new String(query, at + 1, query[at], US_ASCII));
        }
        String name = labels.toString();
        short type = query[at + 2];
        if (type == TYPE_A) {
            asked.add(name);
        }
        List<InetAddress> found = records.get(name).stream()
                .filter(address ->
                        !errors.containsKey(name + " " + type) && (address instanceof Inet4Address) == (type == TYPE_A))
                .toList();
        ByteBuffer reply = ByteBuffer.allocate(512).put(query, 0, at + 5);
        reply.putShort(2, (short)
                        (0x8180 | errors.getOrDefault(name + " " + type, records.containsKey(name) ? 0 : NAME_ERROR)))
                .putShort(6, (short) found.size())
                .putInt(8, 0);
        for (InetAddress address : found) {
            reply.putShort((short) (0xc000 | HEADER))
                    .putShort(type)
                    .putShort((short) 1)
                    .putInt(60);
            reply.putShort((short) address.getAddress().length).put(address.getAddress());
        }
        return reply;
    }

    @Override
    public void close() {
        socket.close();
    }
}
