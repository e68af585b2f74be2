package dev.toolgate.proxy;

import dev.toolgate.policy.decision.Decision;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;

/** What the origin is asked, and in which protocol. */
record OriginRequest(HttpRequest head, OriginPool.Protocol protocol, boolean upgrades) {

    static OriginRequest of(PendingRequest call, Route route, Decision decision) {
        HttpRequest arrived = call.head();
        String upgrade = call.bodiless() ? HopByHop.upgrade(arrived) : null;
        HttpHeaders headers = HopByHop.forwarded(arrived.headers(), decision.changes(), upgrade);
        if (call.body().complete()) {
            headers.remove(HttpHeaderNames.EXPECT); // there is nothing left to wait for
        }
        OriginPool.Protocol protocol = protocol(call, upgrade != null);
        return new OriginRequest(
                head(arrived.method(), arrived.uri(), headers, route, protocol), protocol, upgrade != null);
    }

    /** Plain HTTP through the company proxy is a request to that proxy, for a whole URL. */
    static HttpRequest head(
            HttpMethod method, String path, HttpHeaders headers, Route route, OriginPool.Protocol protocol) {
        UpstreamProxy proxy = protocol == OriginPool.Protocol.PLAIN ? route.proxy() : null;
        if (proxy != null && proxy.authorization() != null) {
            headers.set(HttpHeaderNames.PROXY_AUTHORIZATION, proxy.authorization());
        }
        String target = proxy == null ? path : "http://" + route.authority() + (path.equals("*") ? "" : path);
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
