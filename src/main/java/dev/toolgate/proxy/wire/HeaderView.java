package dev.toolgate.proxy.wire;

import com.google.common.base.Ascii;
import dev.toolgate.net.Headers;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Netty's headers as the engine reads them. */
public record HeaderView(HttpHeaders headers) implements Headers {

    @Override
    public List<String> all(String name) {
        return headers.contains(name) ? headers.getAll(name) : List.of();
    }

    @Override
    public void forEach(String prefix, BiConsumer<String, String> action) {
        for (var fields = headers.iteratorCharSequence(); fields.hasNext(); ) {
            Map.Entry<CharSequence, CharSequence> field = fields.next();
            if (AsciiString.regionMatchesAscii(field.getKey(), true, 0, prefix, 0, prefix.length())) {
                action.accept(
                        Ascii.toLowerCase(field.getKey().toString()),
                        field.getValue().toString());
            }
        }
    }
}
