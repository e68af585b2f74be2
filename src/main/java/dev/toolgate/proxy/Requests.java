package dev.toolgate.proxy;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Host;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** Reads where a request is going, and rewrites its head to say only that: a path, and one {@code Host}. */
final class Requests {
    private static final CharMatcher ENDS_AUTHORITY = CharMatcher.anyOf("/?");
    private static final CharMatcher NOT_IN_TARGET =
            CharMatcher.inRange('\0', ' ').or(CharMatcher.is('\u007f'));

    private Requests() {}

    /** A request to the proxy itself, whose URL names the destination and replaces {@code Host}. */
    static Request proxied(HttpRequest head) throws RejectedException {
        String scheme = takeUrl(head);
        if (scheme == null) {
            throw RejectedException.badRequest("this is a proxy: send CONNECT, or a whole http:// or https:// URL");
        }
        String host = head.headers().get(HttpHeaderNames.HOST);
        return request(head, scheme, authority(host, Urls.usualPort(scheme)));
    }

    /** A request inside a tunnel. Rules see the tunnel's scheme and port, whatever the request says. */
    static Request inside(TunnelTarget target, HttpRequest head, DecisionRecorder recorder) throws RejectedException {
        recorder.destination(target.authority());
        if (head.method().equals(HttpMethod.CONNECT)) {
            throw RejectedException.badRequest("CONNECT is not allowed inside a tunnel");
        }
        boolean wholeServer = head.uri().equals("*") && head.method().equals(HttpMethod.OPTIONS);
        if (takeUrl(head) == null && !head.uri().startsWith("/") && !wholeServer) {
            throw RejectedException.badRequest("the request's target is neither a path nor a URL");
        }
        if (!head.headers().contains(HttpHeaderNames.HOST)) {
            head.headers().set(HttpHeaderNames.HOST, target.authority().toString());
        }
        Host host = authority(
                        head.headers().get(HttpHeaderNames.HOST),
                        target.authority().port())
                .host();
        boolean belongs = target.serves(host);
        Request request = request(head, target.scheme(), target.authority());
        if (!belongs) {
            recorder.request(request);
            throw RejectedException.blocked(
                    Reason.HOST_MISMATCH,
                    421,
                    "Host names " + host + ", but the tunnel leads to " + target.authority());
        }
        return request;
    }

    /** The target of a CONNECT. */
    static Authority tunnel(HttpRequest head) throws RejectedException {
        return authority(head.uri(), 0);
    }

    /** Splits an absolute URL into {@code Host} and a path, and returns its scheme; null if there is no such URL. */
    private static @Nullable String takeUrl(HttpRequest head) throws RejectedException {
        String target = head.uri();
        if (NOT_IN_TARGET.matchesAnyOf(target)) {
            throw RejectedException.badRequest("the request's target holds a space or a control character");
        }
        String scheme = startsWith(target, "http://") ? "http" : startsWith(target, "https://") ? "https" : null;
        if (scheme != null) {
            int start = scheme.length() + "://".length();
            int found = ENDS_AUTHORITY.indexIn(target, start);
            int end = found < 0 ? target.length() : found;
            head.headers().set(HttpHeaderNames.HOST, target.substring(start, end));
            head.setUri(target.startsWith("/", end) ? target.substring(end) : "/" + target.substring(end));
        }
        return scheme;
    }

    private static boolean startsWith(String target, String prefix) {
        return target.regionMatches(true, 0, prefix, 0, prefix.length());
    }

    private static Authority authority(String text, int defaultPort) throws RejectedException {
        try {
            Authority authority = Authority.parse(text, defaultPort);
            if (authority.port() != 0) {
                return authority;
            }
        } catch (IllegalArgumentException e) {
            // Its message quotes the text, which may hold a password.
        }
        throw RejectedException.badRequest(
                "the destination must be a host name or address and a port, with no user name");
    }

    private static Request request(HttpRequest head, String scheme, Authority authority) {
        return new Request(head.method().name(), scheme, authority, head.uri(), new View(head.headers()));
    }

    record View(HttpHeaders headers) implements Headers {
        @Override
        public List<String> all(String name) {
            return headers.contains(name) ? headers.getAll(name) : List.of();
        }

        @Override
        public void forEach(String prefix, BiConsumer<String, String> action) {
            for (var fields = headers.iteratorCharSequence(); fields.hasNext(); ) {
                Map.Entry<CharSequence, CharSequence> field = fields.next();
                if (AsciiString.regionMatchesAscii(field.getKey(), true, 0, prefix, 0, prefix.length())) {
                    action.accept(
                            Ascii.toLowerCase(field.getKey().toString()),
                            field.getValue().toString());
                }
            }
        }
    }
}
