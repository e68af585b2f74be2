package dev.toolgate.state;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.net.HostAndPort;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Where a Valkey server is, and who the gateway is to it. It prints without the password. */
public record ValkeyAddress(
        String host,
        int port,
        boolean tls,
        int database,
        @Nullable String user,
        @Nullable String password) {
    private static final int USUAL_PORT = 6379;

    /** No error quotes the URL, which may hold a password. */
    public static ValkeyAddress parse(String url) {
        try {
            URI uri = new URI(url);
            if (Set.of("valkey", "valkeys").contains(String.valueOf(uri.getScheme()))
                    && uri.getHost() != null
                    && uri.getPath().matches("/?|/\\d{1,4}")
                    && uri.getQuery() == null
                    && uri.getFragment() == null) {
                List<String> login = Splitter.on(':').limit(2).splitToList(Strings.nullToEmpty(uri.getUserInfo()));
                return new ValkeyAddress(
                        CharMatcher.anyOf("[]").trimFrom(uri.getHost()),
                        uri.getPort() < 0 ? USUAL_PORT : uri.getPort(),
                        uri.getScheme().equals("valkeys"),
                        uri.getPath().length() > 1
                                ? Integer.parseInt(uri.getPath().substring(1))
                                : 0,
                        Strings.emptyToNull(login.get(0)),
                        login.size() > 1 ? login.get(1) : null);
            }
        } catch (URISyntaxException e) {
            // Reported below.
        }
        throw new IllegalArgumentException(
                "--state-store must be valkey://[USER@]HOST[:PORT][/DATABASE], or valkeys:// for TLS");
    }

    public ValkeyAddress withPassword(String other) {
        return new ValkeyAddress(host, port, tls, database, user, other);
    }

    @Override
    public String toString() {
        return "Valkey at " + HostAndPort.fromParts(host, port);
    }
}
