package dev.toolgate.proxy.reply;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The headers that change when lists are filtered. */
public final class GuardedHeaders {
    private static final Splitter LIST = Splitter.on(',').trimResults();
    private static final Pattern GZIP = Pattern.compile("gzip\\s*(;.*)?");
    private static final Pattern AS_STRICT_FOR_ONE_CALLER =
            Pattern.compile("no-store|no-cache|no-transform|must-revalidate|max-age=\\d+");

    /** These describe the bytes that the origin sent, or tell a shared cache to keep them. */
    private static final List<String> OUTDATED = List.of(
            "content-length",
            "content-encoding",
            "content-digest",
            "repr-digest",
            "digest",
            "content-md5",
            "etag",
            "last-modified",
            "cdn-cache-control",
            "surrogate-control");

    private GuardedHeaders() {}

    /** Leaves the origin no choice of a coding that the gateway cannot undo. */
    public static void askForReadable(HttpHeaders request) {
        if (request.contains(HttpHeaderNames.ACCEPT_ENCODING)) {
            request.set(
                    HttpHeaderNames.ACCEPT_ENCODING,
                    items(request, HttpHeaderNames.ACCEPT_ENCODING, GZIP)
                            .findFirst()
                            .orElse("identity"));
        }
    }

    /** For a body that is not the origin's. */
    static void dropOutdated(HttpHeaders reply) {
        OUTDATED.forEach(reply::remove);
    }

    /** For a body that is sent decoded, and holds what only this caller is to see. */
    static void markFiltered(HttpHeaders reply) {
        dropOutdated(reply);
        reply.set(
                HttpHeaderNames.CACHE_CONTROL,
                Stream.concat(
                                Stream.of("private"),
                                items(reply, HttpHeaderNames.CACHE_CONTROL, AS_STRICT_FOR_ONE_CALLER))
                        .collect(Collectors.joining(", ")));
    }

    private static Stream<String> items(HttpHeaders headers, CharSequence name, Pattern wanted) {
        return headers.getAll(name).stream()
                .map(Ascii::toLowerCase)
                .flatMap(LIST::splitToStream)
                .filter(wanted.asMatchPredicate());
    }
}
