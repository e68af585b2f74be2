package dev.toolgate.proxy.wire;

import io.netty.channel.Channel;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpRequest;
import java.util.Map;

/** About how many bytes of memory a parsed head takes. Many small headers take thirty times what they did as sent. */
public final class HeadWeight {
    /** The objects of one header, and of its copy for the origin. */
    static final int FIELD = 200;

    private HeadWeight() {}

    /** The target counts twice, as rules keep a decoded copy. */
    public static long of(HttpRequest head) {
        return head.method().name().length() + 2L * head.uri().length() + of(head.headers());
    }

    public static long of(HttpHeaders headers) {
        long weight = 0;
        for (var fields = headers.iteratorCharSequence(); fields.hasNext(); ) {
            Map.Entry<CharSequence, CharSequence> field = fields.next();
            weight += FIELD + field.getKey().length() + field.getValue().length();
        }
        return weight;
    }

    /** What a connection's HTTP/1.1 parser holds beyond the bytes that wait for it. */
    public static long inParser(Channel connection) {
        RequestDecoder decoder = connection.pipeline().get(RequestDecoder.class);
        return decoder == null ? 0 : decoder.weight();
    }
}
