package dev.toolgate.proxy.http;

import com.google.common.base.CharMatcher;
import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;
import dev.toolgate.net.HopByHop;
import dev.toolgate.net.Host;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.wire.HeaderView;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Reads where a request is going, and rewrites its head to what the origin gets: a path, one {@code Host}, and no hop-by-hop header. */
public final class Requests {
    private static final CharMatcher ENDS_AUTHORITY = CharMatcher.anyOf("/?");
    private static final CharMatcher NOT_IN_TARGET =
            CharMatcher.inRange('\0', ' ').or(CharMatcher.is('\u007f'));

    private Requests() {}

    /** A request to the proxy itself, whose URL names the destination and replaces {@code Host}. */
    static Request proxied(HttpRequest head, boolean bodiless) throws RejectedException {
        String scheme = takeUrl(head);
        if (scheme == null) {
            throw RejectedException.badRequest("this is a proxy: send CONNECT, or a whole http:// or https:// URL");
        }
        String host = head.headers().get(HttpHeaderNames.HOST);
        return request(head, bodiless, scheme, authority(host, Urls.usualPort(scheme)));
    }

    /** A request inside a tunnel. Rules see the tunnel's scheme and port, whatever the request says. */
    public static Request inside(TunnelTarget target, HttpRequest head, boolean bodiless, DecisionRecorder recorder)
            throws RejectedException {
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
        Request request = request(head, bodiless, target.scheme(), target.authority());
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
    public static Authority tunnel(HttpRequest head) throws RejectedException {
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

    public static Authority authority(String text, int defaultPort) throws RejectedException {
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

    private static Request request(HttpRequest head, boolean bodiless, String scheme, Authority authority) {
        Headers headers = new HeaderView(head.headers());
        HopByHop hopByHop = HopByHop.ofRequest(headers, bodiless);
        hopByHop.dropped().forEach(head.headers()::remove);
        hopByHop.added().forEach(head.headers()::set);
        return new Request(head.method().name(), scheme, authority, head.uri(), headers, hopByHop.asksToUpgrade());
    }

    /** Some servers merge trailers into headers, so a trailer cannot replace what was judged or changed. */
    public static void stripTrailers(HttpHeaders trailers, HttpRequest judged, List<HeaderChange> changes) {
        if (trailers.isEmpty()) {
            return;
        }
        HopByHop.namesIn(new HeaderView(trailers)).forEach(trailers::remove);
        changes.forEach(change -> trailers.remove(change.name()));
        for (String name : List.copyOf(trailers.names())) {
            if (judged.headers().contains(name)
                    || (HopByHop.describesMessage(name) && !name.equalsIgnoreCase("content-digest"))) {
                trailers.remove(name);
            }
        }
    }
}
