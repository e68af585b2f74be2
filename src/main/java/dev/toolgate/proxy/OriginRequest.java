package dev.toolgate.proxy;

import dev.toolgate.policy.Decision;
import dev.toolgate.proxy.origin.OriginPool;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.origin.UpstreamProxy;
import dev.toolgate.proxy.wire.HttpStream;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpVersion;

/** What the origin is asked, and in which protocol. */
record OriginRequest(HttpRequest head, OriginPool.Protocol protocol, boolean upgrades) {

    static OriginRequest of(Call call, Route route, Decision decision) {
        HttpRequest arrived = call.head();
        String upgrade = call.bodiless() ? HopByHop.upgrade(arrived) : null;
        HttpHeaders headers = HopByHop.forwarded(arrived.headers(), decision.changes(), upgrade);
        if (call.body().complete()) {
            headers.remove(HttpHeaderNames.EXPECT); // there is nothing left to wait for
        }
        OriginPool.Protocol protocol = protocol(call, upgrade != null);
        String target = arrived.uri();
        UpstreamProxy proxy = route.proxy();
        if (proxy != null && protocol == OriginPool.Protocol.PLAIN) {
            target = "http://" + route.authority() + (target.equals("*") ? "" : target);
            if (proxy.authorization() != null) {
                headers.set(HttpHeaderNames.PROXY_AUTHORIZATION, proxy.authorization());
            }
        }
        return new OriginRequest(
                new DefaultHttpRequest(HttpVersion.HTTP_1_1, arrived.method(), target, headers),
                protocol,
                upgrade != null);
    }

    private static OriginPool.Protocol protocol(Call call, boolean upgrades) {
        if (call.request().scheme().equals("https")) {
            return upgrades ? OriginPool.Protocol.TLS_HTTP1 : OriginPool.Protocol.TLS;
        }
        if (call.head().protocolVersion().equals(HttpStream.HTTP_2)) {
            return OriginPool.Protocol.PLAIN_HTTP2;
        }
        return upgrades ? OriginPool.Protocol.PLAIN_UPGRADE : OriginPool.Protocol.PLAIN;
    }
}
