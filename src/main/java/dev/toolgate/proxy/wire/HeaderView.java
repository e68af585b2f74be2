package dev.toolgate.proxy.wire;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.toolgate.net.Headers;
import dev.toolgate.net.HopByHop;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.util.AsciiString;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;

/** Netty's headers as the engine reads them. */
public record HeaderView(HttpHeaders headers) implements Headers {
    /** Names that are looked up for every message. Netty keeps the hash of an AsciiString, and works out any other. */
    private static final ImmutableMap<String, CharSequence> HASHED = Maps.toMap(
            Iterables.concat(HopByHop.ALWAYS, List.of("content-type", "content-encoding")), AsciiString::cached);

    @Override
    public List<String> all(String name) {
        CharSequence key = requireNonNullElse(HASHED.get(name), name);
        return headers.contains(key) ? headers.getAll(key) : List.of();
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
