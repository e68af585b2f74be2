package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

/** One kind of load. Its latency is measured at {@code rate} calls a second. */
enum Workload {
    SMALL("300-byte call", 300, 2000),
    LARGE("64 KiB call", 64 * 1024, 500),
    GUARDED("guarded call", 300, 2000),
    SEARCHED("64 KiB call, searched for secrets", 64 * 1024, 500),
    DENIED("denied call", 300, 2000),
    HANDSHAKE("new TLS connection", 300, 200),
    HTTP2("HTTP/2", 300, 2000),
    RELAYED("relayed tunnel", 300, 2000);

    static final String REPLY =
            "{\"jsonrpc\":\"2.0\",\"id\":1,\"result\":{\"content\":[{\"type\":\"text\",\"text\":\"ok\"}]}}";

    final String title;
    final int rate;
    private final int bytes;

    Workload(String title, int bytes, int rate) {
        this.title = title;
        this.bytes = bytes;
        this.rate = rate;
    }

    String host() {
        return switch (this) {
            case RELAYED -> "relay.example.com";
            case GUARDED -> "guarded.example.com";
            case SEARCHED -> "searched.example.com";
            default -> "mcp.example.com";
        };
    }

    byte[] body() {
        return call(this == DENIED ? "delete_record" : "read_file", bytes);
    }

    /** A call of exactly that size, whose argument is source code: short lines, with escapes. */
    static byte[] call(String tool, int bytes) {
        String start = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"" + tool
                + "\",\"arguments\":{\"path\":\"/workspace/notes.py\",\"text\":\"";
        String line = "    print(\\\"the quick brown fox jumps over the lazy dog\\\", count)\\n";
        int room = bytes - start.length() - "\"}}}".length();
        return (start + line.repeat(room / line.length()) + "x".repeat(room % line.length()) + "\"}}}").getBytes(UTF_8);
    }
}
