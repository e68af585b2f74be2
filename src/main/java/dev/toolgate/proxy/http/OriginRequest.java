package dev.toolgate.proxy.http;

import dev.toolgate.enforce.Permit;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.reply.GuardedHeaders;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;
import org.jspecify.annotations.Nullable;

/** What the origin is asked, and in which protocol. */
public record OriginRequest(HttpRequest head, OriginPool.Protocol protocol, boolean upgrades) {

    /** The request that was judged, with the permit's changes. */
    static OriginRequest of(PendingRequest call, Permit permit) {
        HttpRequest changed = changed(call.head(), permit);
        HttpHeaders headers = changed.headers();
        if (call.stream() instanceof ProgressStream) {
            headers.set(HttpHeaderNames.ACCEPT_ENCODING, HttpHeaderValues.IDENTITY);
        }
        if (call.body().complete()) {
            headers.remove(HttpHeaderNames.EXPECT); // there is nothing left to wait for
        }
        boolean upgrades = headers.contains(HttpHeaderNames.UPGRADE);
        OriginPool.Protocol protocol = protocol(call, upgrades);
        Route route = permit.route();
        return new OriginRequest(
                head(
                        changed.method(),
                        changed.uri(),
                        headers,
                        route.authority(),
                        call.caller().loop().dialer().proxyOf(route),
                        protocol),
                protocol,
                upgrades);
    }

    /** A copy of the head, as the permit wants it sent. */
    public static HttpRequest changed(HttpRequest judged, Permit permit) {
        HttpHeaders headers = judged.headers().copy();
        String target = judged.uri();
        for (HeaderChange change : permit.changes()) {
            if (change.value() == null) {
                headers.remove(change.name());
            } else if (change.append()) {
                headers.add(change.name(), change.value());
            } else if (change.isTarget()) {
                target = change.value();
            } else {
                headers.set(change.name(), change.value());
            }
        }
        if (permit.replyMode() == ReplyMode.FILTER) {
            GuardedHeaders.askForReadable(headers);
        }
        if (permit.readsReplyBody()) {
            headers.set(HttpHeaderNames.ACCEPT_ENCODING, HttpHeaderValues.IDENTITY);
        }
        return new DefaultHttpRequest(judged.protocolVersion(), judged.method(), target, headers);
    }

    /** Plain HTTP through the company proxy is a request to that proxy, for a whole URL. */
    public static HttpRequest head(
            HttpMethod method,
            String path,
            HttpHeaders headers,
            Authority to,
            @Nullable UpstreamProxy via,
            OriginPool.Protocol protocol) {
        UpstreamProxy proxy = protocol == OriginPool.Protocol.PLAIN ? via : null;
        if (proxy != null && proxy.authorization() != null) {
            headers.set(HttpHeaderNames.PROXY_AUTHORIZATION, proxy.authorization());
        }
        String target = proxy == null ? path : "http://" + to + (path.equals("*") ? "" : path);
        return new DefaultHttpRequest(HttpVersion.HTTP_1_1, method, target, headers);
    }

    private static OriginPool.Protocol protocol(PendingRequest call, boolean upgrades) {
        if (call.request().scheme().equals("https")) {
            return upgrades ? OriginPool.Protocol.TLS_HTTP1 : OriginPool.Protocol.TLS;
        }
        if (call.head().protocolVersion().equals(HttpStream.HTTP_2)) {
            return OriginPool.Protocol.PLAIN_HTTP2;
        }
        return upgrades ? OriginPool.Protocol.PLAIN_UPGRADE : OriginPool.Protocol.PLAIN;
    }
}
