package dev.toolgate.net;

import java.net.InetSocketAddress;

/** A host and a port. */
public record Authority(Host host, int port) {
    private static final int MAX_PORT = 65_535;
    private static final int NO_DEFAULT = -1;

    /** Reads {@code host:port}. */
    public static Authority parse(String text) {
        return parse(text, NO_DEFAULT);
    }

    /** Reads {@code host} or {@code host:port}. User info is an error. */
    public static Authority parse(String text, int defaultPort) {
        int colon = text.indexOf(':', text.lastIndexOf(']') + 1);
        Host host = Host.parse(colon < 0 ? text : text.substring(0, colon));
        String digits = colon < 0 ? "" : text.substring(colon + 1);
        int port = digits.isEmpty() ? defaultPort : port(digits);
        if (port < 0) {
            throw new IllegalArgumentException("no port from 0 to " + MAX_PORT + " in " + text);
        }
        return new Authority(host, port);
    }

    public static Authority of(InetSocketAddress address) {
        return new Authority(Host.of(address.getAddress()), address.getPort());
    }

    @Override
    public String toString() {
        return host + ":" + port;
    }

    private static int port(String digits) {
        int port = 0;
        for (int i = 0; i < digits.length(); i++) {
            int digit = digits.charAt(i) - '0';
            port = port * 10 + digit;
            if (digit < 0 || digit > 9 || port > MAX_PORT) {
                return -1;
            }
        }
        return port;
    }
}
