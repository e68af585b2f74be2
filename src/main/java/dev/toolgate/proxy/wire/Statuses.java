package dev.toolgate.proxy.wire;

import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpResponseStatus;

/** What a reply's status says about its framing (RFC 9110, section 6.4.1). */
public final class Statuses {
    private Statuses() {}

    /** Whether another reply follows. After a 101, what follows is no longer HTTP. */
    public static boolean isInterim(HttpResponseStatus status) {
        return status.code() < 200 && status.code() != 101;
    }

    public static boolean hasBody(HttpMethod method, HttpResponseStatus status) {
        int code = status.code();
        boolean tunnel = method.equals(HttpMethod.CONNECT) && code / 100 == 2;
        return code >= 200 && code != 204 && code != 304 && !tunnel && !method.equals(HttpMethod.HEAD);
    }
}
