package dev.toolgate.extproc;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Ascii;
import com.google.protobuf.BoolValue;
import com.google.protobuf.ByteString;
import io.envoyproxy.envoy.config.core.v3.HeaderMap;
import io.envoyproxy.envoy.config.core.v3.HeaderValue;
import io.envoyproxy.envoy.config.core.v3.HeaderValueOption;
import io.envoyproxy.envoy.service.ext_proc.v3.HeaderMutation;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.HttpHeaders;
import java.util.List;

/** Envoy's headers to Netty's, and changes back. As in the proxy, a value has one character for each byte. */
final class HeaderMaps {
    private HeaderMaps() {}

    /** Empty if it is missing. */
    static String pseudo(HeaderMap map, String name) {
        for (HeaderValue header : map.getHeadersList()) {
            if (header.getKey().equals(name)) {
                return value(header);
            }
        }
        return "";
    }

    /** All but the pseudo-headers. A fault is an {@link IllegalArgumentException}. */
    static HttpHeaders fields(HeaderMap map) {
        HttpHeaders fields = new DefaultHttpHeaders();
        for (HeaderValue header : map.getHeadersList()) {
            if (!header.getKey().startsWith(":")) {
                fields.add(header.getKey(), value(header));
            }
        }
        return fields;
    }

    private static String value(HeaderValue header) {
        return (header.getRawValue().isEmpty() ? header.getValueBytes() : header.getRawValue()).toString(ISO_8859_1);
    }

    /** What makes the one set of headers into the other. */
    static HeaderMutation.Builder difference(HttpHeaders from, HttpHeaders to) {
        HeaderMutation.Builder mutation = HeaderMutation.newBuilder();
        for (String name : from.names()) {
            if (!to.contains(name)) {
                mutation.addRemoveHeaders(Ascii.toLowerCase(name));
            }
        }
        for (String name : to.names()) {
            List<String> values = to.getAll(name);
            if (!values.equals(from.getAll(name))) {
                set(mutation, name, values);
            }
        }
        return mutation;
    }

    static HeaderMutation.Builder set(HeaderMutation.Builder mutation, String name, String value) {
        set(mutation, name, List.of(value));
        return mutation;
    }

    @SuppressWarnings("deprecation") // Envoy's filter reads "append", and not its successor
    static void set(HeaderMutation.Builder mutation, String name, List<String> values) {
        for (int i = 0; i < values.size(); i++) {
            HeaderValueOption.Builder option = HeaderValueOption.newBuilder()
                    .setHeader(HeaderValue.newBuilder()
                            .setKey(Ascii.toLowerCase(name))
                            .setRawValue(ByteString.copyFrom(values.get(i), ISO_8859_1)));
            mutation.addSetHeaders(
                    i == 0
                            ? option.setAppendAction(HeaderValueOption.HeaderAppendAction.OVERWRITE_IF_EXISTS_OR_ADD)
                            : option.setAppend(BoolValue.of(true)));
        }
    }
}
