package dev.toolgate.net;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableListMultimap;
import com.google.common.collect.ListMultimap;
import java.util.List;
import java.util.function.BiConsumer;
import org.jspecify.annotations.Nullable;

/** A read-only view of a request's headers. Each character of a value stands for one byte as sent. */
public interface Headers {
    /** Every value of that header, in order. The name is in lower case. */
    List<String> all(String name);

    /** Visits every header whose name has that prefix, in order. The prefix and each name are in lower case. */
    void forEach(String prefix, BiConsumer<String, String> action);

    default @Nullable String last(String name) {
        List<String> values = all(name);
        return values.isEmpty() ? null : values.get(values.size() - 1);
    }

    /** Headers from alternating names and values. */
    static Headers of(String... namesAndValues) {
        ImmutableListMultimap.Builder<String, String> builder = ImmutableListMultimap.builder();
        for (int i = 0; i < namesAndValues.length; i += 2) {
            builder.put(Ascii.toLowerCase(namesAndValues[i]), namesAndValues[i + 1]);
        }
        return of(builder.build());
    }

    /** A view of headers whose names are in lower case. */
    static Headers of(ListMultimap<String, String> headers) {
        return new Headers() {
            @Override
            public List<String> all(String name) {
                return headers.get(name);
            }

            @Override
            public void forEach(String prefix, BiConsumer<String, String> action) {
                headers.forEach((name, value) -> {
                    if (name.startsWith(prefix)) {
                        action.accept(name, value);
                    }
                });
            }
        };
    }
}
