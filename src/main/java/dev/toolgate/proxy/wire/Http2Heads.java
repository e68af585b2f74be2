package dev.toolgate.proxy.wire;

import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.DefaultLastHttpContent;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValidationUtil;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.DefaultHttp2Headers;
import io.netty.handler.codec.http2.Http2Headers;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Map;

/** Heads and trailers to and from HTTP/2 (RFC 9113, section 8). A fault is an {@link IllegalArgumentException}. */
final class Http2Heads {
    private Http2Heads() {}

    static HttpRequest request(Http2Headers frame) {
        CharSequence method = frame.method();
        CharSequence path = frame.path();
        if (method == null || path == null) {
            throw new IllegalArgumentException("the request names no method or no path");
        }
        HttpRequest head =
                new DefaultHttpRequest(HttpStream.HTTP_2, HttpMethod.valueOf(method.toString()), path.toString());
        HttpHeaders headers = head.headers();
        CharSequence authority = frame.authority();
        List<CharSequence> hosts = frame.getAll(HttpHeaderNames.HOST);
        if (authority != null && hosts.isEmpty()) {
            headers.add(HttpHeaderNames.HOST, authority);
        } else if (hosts.size() != 1
                || (authority != null && !AsciiString.contentEqualsIgnoreCase(authority, hosts.get(0)))) {
            throw new IllegalArgumentException("the request must name exactly one host");
        }
        copy(frame, headers);
        // HTTP/2 may split a cookie into crumbs; rules and HTTP/1.1 servers expect one header.
        if (headers.contains(HttpHeaderNames.COOKIE)) {
            headers.set(HttpHeaderNames.COOKIE, String.join("; ", headers.getAll(HttpHeaderNames.COOKIE)));
        }
        return head;
    }

    static HttpResponse reply(Http2Headers frame) {
        CharSequence status = frame.status();
        int code = status == null ? 0 : Integer.parseInt(status.toString());
        if (code < 100 || code > 999 || code == 101) {
            throw new IllegalArgumentException("the reply has no valid status");
        }
        HttpResponse head = new DefaultHttpResponse(HttpStream.HTTP_2, HttpResponseStatus.valueOf(code));
        copy(frame, head.headers());
        return head;
    }

    static LastHttpContent trailers(Http2Headers frame) {
        LastHttpContent last = new DefaultLastHttpContent();
        copy(frame, last.trailingHeaders());
        return last;
    }

    static Http2Headers of(HttpRequest head, String scheme) {
        Http2Headers frame = new DefaultHttp2Headers(false)
                .method(head.method().asciiName())
                .scheme(scheme)
                .authority(head.headers().get(HttpHeaderNames.HOST))
                .path(head.uri());
        return copy(head.headers(), frame);
    }

    static Http2Headers of(HttpResponse head) {
        return copy(
                head.headers(),
                new DefaultHttp2Headers(false).status(head.status().codeAsText()));
    }

    static Http2Headers of(HttpHeaders trailers) {
        return copy(trailers, new DefaultHttp2Headers(false));
    }

    /** The target validates names and values, so nothing here can break a line of HTTP/1.1. */
    private static void copy(Http2Headers from, HttpHeaders to) {
        for (Map.Entry<CharSequence, CharSequence> header : from) {
            if (!Http2Headers.PseudoHeaderName.hasPseudoHeaderFormat(header.getKey())) {
                to.add(header.getKey(), header.getValue());
            }
        }
    }

    private static Http2Headers copy(HttpHeaders from, Http2Headers to) {
        for (var headers = from.iteratorCharSequence(); headers.hasNext(); ) {
            Map.Entry<CharSequence, CharSequence> header = headers.next();
            AsciiString name = AsciiString.of(header.getKey()).toLowerCase();
            if (!name.equals(HttpHeaderNames.HOST) && !HttpHeaderValidationUtil.isConnectionHeader(name, true)) {
                to.add(name, header.getValue());
            }
        }
        return to;
    }
}
