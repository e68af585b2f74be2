package dev.toolgate.extproc;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.protobuf.ByteString;
import dev.toolgate.enforce.DecisionRecorder;
import dev.toolgate.enforce.Permit;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.http.OriginRequest;
import dev.toolgate.proxy.http.Requests;
import dev.toolgate.proxy.http.TunnelTarget;
import io.envoyproxy.envoy.config.core.v3.HeaderMap;
import io.envoyproxy.envoy.service.ext_proc.v3.CommonResponse;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import org.jspecify.annotations.Nullable;

/**
 * A request's head, from Envoy.
 *
 * @param sent its headers as Envoy holds them, and {@code sentTarget} its path and query
 * @param head as it is judged: see {@link Requests}
 * @param request null for a CONNECT
 */
record EnvoyRequest(
        HttpHeaders sent,
        String sentTarget,
        HttpRequest head,
        Authority authority,
        @Nullable Request request,
        boolean bodiless) {
    static EnvoyRequest read(ProcessingRequest message, EnvoyCaller caller, DecisionRecorder recorder)
            throws RejectedException {
        HeaderMap map = message.getRequestHeaders().getHeaders();
        boolean bodiless = message.getRequestHeaders().getEndOfStream();
        String target = HeaderMaps.pseudo(map, ":path");
        String host = HeaderMaps.pseudo(map, ":authority");
        HttpHeaders sent;
        HttpRequest head;
        try {
            sent = HeaderMaps.fields(map);
            if (!host.isEmpty()) {
                sent.set(HttpHeaderNames.HOST, host);
            }
            HttpMethod method = HttpMethod.valueOf(HeaderMaps.pseudo(map, ":method"));
            head = new DefaultHttpRequest(HttpVersion.HTTP_1_1, method, target, sent.copy());
            HttpUtil.getContentLength(head, -1L);
        } catch (IllegalArgumentException e) {
            throw RejectedException.badRequest("the request's head is malformed: " + RejectedException.complaint(e));
        }
        int limit = caller.loop().settings().limits().headerSize();
        if (map.getSerializedSize() > limit) {
            throw RejectedException.blocked(
                    Reason.HEAD_TOO_LARGE, 431, "the request's head is over " + limit + " bytes (--max-header-size)");
        }
        Attributes attributes = Attributes.of(message);
        boolean connect = head.method().equals(HttpMethod.CONNECT);
        String scheme = Ascii.toLowerCase(HeaderMaps.pseudo(map, ":scheme"));
        // In HTTP/2 the caller writes the scheme itself.
        boolean tls = scheme.equals("https") || !attributes.serverName().isEmpty();
        if (!connect && !tls && !scheme.equals("http")) {
            throw RejectedException.badRequest("the request's scheme is neither http nor https");
        }
        Authority named = Requests.authority(
                sent.get(HttpHeaderNames.HOST, ""), connect ? 0 : Urls.usualPort(tls ? "https" : "http"));
        int port = connect ? 0 : attributes.destinationPort();
        Authority preselected = attributes.preselected();
        if (preselected != null) {
            caller.preselect(requireNonNull(preselected.host().address()));
            port = preselected.port();
        }
        Authority authority = port == 0 ? named : new Authority(named.host(), port);
        recorder.destination(authority);
        if (connect) {
            return new EnvoyRequest(sent, target, head, authority, null, false);
        }
        if (!attributes.serverName().isEmpty()) {
            authority = new Authority(
                    Requests.authority(attributes.serverName(), authority.port())
                            .host(),
                    authority.port());
        }
        // Envoy leaves the stream of an upgrade open, for what follows it.
        boolean upgrades = sent.contains(HttpHeaderNames.UPGRADE) && HttpUtil.getContentLength(head, 0L) == 0;
        Request request = Requests.inside(
                tls ? TunnelTarget.tls(authority) : TunnelTarget.plain(authority),
                head,
                bodiless || upgrades,
                recorder);
        recorder.request(request);
        return new EnvoyRequest(sent, target, head, authority, request, bodiless);
    }

    /** -1 if the head does not say. */
    long declaredSize() {
        return HttpUtil.getContentLength(head, -1L);
    }

    /** What Envoy must change before it sends the request. {@code held} says that it has lost its target. */
    CommonResponse.Builder changes(Permit permit, boolean held) {
        HttpRequest changed = OriginRequest.changed(head, permit);
        Body body = permit.body();
        if (body != null) {
            HttpUtil.setContentLength(changed, body.size());
        }
        HeaderMutation.Builder mutation = HeaderMaps.difference(sent, changed.headers());
        if (held || !changed.uri().equals(sentTarget)) {
            HeaderMaps.set(mutation, ":path", changed.uri());
        }
        return Answers.change(mutation, body == null ? null : ByteString.copyFrom(body.bytes()))
                .setClearRouteCache(held);
    }

    /**
     * Keeps the request from its origin until {@link #changes} undoes it. Envoy never says whether it takes an override,
     * and if it does not, the answer that asks for the body lets the request go. With no leading slash, it finds no route.
     */
    static CommonResponse.Builder hold() {
        return Answers.change(HeaderMaps.set(HeaderMutation.newBuilder(), ":path", "held-by-toolgate"), null)
                .setClearRouteCache(true);
    }
}
