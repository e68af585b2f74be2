package dev.toolgate.manifest;

import java.net.URI;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One entry of an {@code audit} list: when to call a webhook, and with what.
 *
 * @param contentType null if there is no body
 */
public record Audit(
        String name,
        Value<Boolean> when,
        String method,
        Value<URI> url,
        List<Header> headers,
        @Nullable String contentType,
        Value<String> body,
        Duration timeout) {
    public record Header(String name, Value<String> value) {}
}
