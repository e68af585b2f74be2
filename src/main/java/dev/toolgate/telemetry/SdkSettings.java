package dev.toolgate.telemetry;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import io.opentelemetry.api.common.AttributeKey;
import io.opentelemetry.sdk.OpenTelemetrySdk;
import io.opentelemetry.sdk.autoconfigure.AutoConfiguredOpenTelemetrySdkBuilder;
import io.opentelemetry.sdk.autoconfigure.spi.ConfigurationException;
import io.opentelemetry.sdk.resources.Resource;
import java.net.URI;
import java.net.URLDecoder;
import java.net.http.HttpRequest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The {@code OTEL_*} variables as the SDK's properties, with Toolgate's defaults and errors that name a variable. */
final class SdkSettings {
    private static final Pattern PROPERTY = Pattern.compile("\\botel(\\.[a-z_]+)+");

    private final Map<String, String> variables = new TreeMap<>();
    private final List<String> empty = new ArrayList<>();

    SdkSettings(Map<String, String> environment) {
        environment.forEach((name, value) -> {
            if (name.startsWith("OTEL_") && value.isBlank()) {
                empty.add(name);
            } else if (name.startsWith("OTEL_")) {
                variables.put(name, value.strip());
            }
        });
        variables.forEach(SdkSettings::check);
    }

    OpenTelemetrySdk build(AutoConfiguredOpenTelemetrySdkBuilder builder) {
        try {
            return builder.addPropertiesCustomizer(unused -> properties())
                    .addResourceCustomizer((resource, config) -> named(resource))
                    .build()
                    .getOpenTelemetrySdk();
        } catch (ConfigurationException e) {
            throw new IllegalArgumentException(explain(e), e);
        }
    }

    private Map<String, String> properties() {
        Map<String, String> all = new HashMap<>(variables);
        all.putIfAbsent("OTEL_EXPORTER_OTLP_PROTOCOL", "http/protobuf"); // the specification's default, and not Java's
        for (String signal : List.of("TRACES", "LOGS")) {
            boolean hasEndpoint = all.containsKey("OTEL_EXPORTER_OTLP_ENDPOINT")
                    || all.containsKey("OTEL_EXPORTER_OTLP_" + signal + "_ENDPOINT");
            all.putIfAbsent("OTEL_" + signal + "_EXPORTER", hasEndpoint ? "otlp" : "none");
        }
        all.put("OTEL_METRICS_EXPORTER", "none"); // the metrics are Prometheus's
        // An empty variable counts as unset, but the SDK would take it from the process as it is.
        empty.forEach(name -> all.putIfAbsent(name, null));
        Map<String, String> properties = new HashMap<>();
        all.forEach((name, value) -> properties.put(Ascii.toLowerCase(name).replace('_', '.'), value));
        return properties;
    }

    private static Resource named(Resource resource) {
        AttributeKey<String> name = AttributeKey.stringKey("service.name");
        return Objects.equals(resource.getAttribute(name), Resource.getDefault().getAttribute(name))
                ? resource.toBuilder().put(name, "toolgate").build()
                : resource;
    }

    /** The faults that the SDK would let pass, word for Java's programmers, or report with a credential in the message. */
    private static void check(String name, String value) {
        switch (name) {
            case "OTEL_SDK_DISABLED" ->
                checkArgument(Ascii.equalsIgnoreCase(value, "false"), "%s must be true or false", name);
            case "OTEL_TRACES_EXPORTER", "OTEL_LOGS_EXPORTER" ->
                checkArgument(
                        value.equals("otlp") || value.equals("none"), "%s must be otlp or none, not %s", name, value);
            case "OTEL_CONFIG_FILE" ->
                throw new IllegalArgumentException(name + " is not supported; use the other OTEL_* variables");
            case "OTEL_EXPORTER_OTLP_PROTOCOL",
                    "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL",
                    "OTEL_EXPORTER_OTLP_LOGS_PROTOCOL" ->
                checkArgument(
                        value.equals("http/protobuf") || value.equals("grpc"),
                        "%s must be http/protobuf or grpc, not %s",
                        name,
                        value);
            case "OTEL_EXPORTER_OTLP_ENDPOINT",
                    "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT",
                    "OTEL_EXPORTER_OTLP_LOGS_ENDPOINT" ->
                checkArgument(
                        isEndpoint(value),
                        "%s must be a URL such as http://HOST:4318, with no user, query or fragment",
                        name);
            case "OTEL_EXPORTER_OTLP_HEADERS", "OTEL_EXPORTER_OTLP_TRACES_HEADERS", "OTEL_EXPORTER_OTLP_LOGS_HEADERS" ->
                checkArgument(
                        areHeaders(value), "%s must be NAME=VALUE,NAME=VALUE, with each value percent-encoded", name);
            default -> {}
        }
    }

    private static boolean isEndpoint(String value) {
        try {
            URI url = HttpRequest.newBuilder(URI.create(value)).build().uri();
            return url.getUserInfo() == null
                    && url.getQuery() == null
                    && url.getFragment() == null
                    && url.getPort() <= 0xffff;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    private static boolean areHeaders(String value) {
        try {
            Splitter.on(',')
                    .trimResults()
                    .omitEmptyStrings()
                    .withKeyValueSeparator(Splitter.on('=').trimResults().limit(2))
                    .split(value)
                    .forEach((name, text) -> HttpRequest.newBuilder().header(name, URLDecoder.decode(text, UTF_8)));
            return true;
        } catch (IllegalArgumentException e) {
            return false;
        }
    }

    /** The SDK speaks of properties, or of nothing that the operator wrote. */
    private String explain(ConfigurationException fault) {
        Throwable cause = String.valueOf(fault.getMessage()).startsWith("Unexpected")
                ? requireNonNullElse(fault.getCause(), fault)
                : fault;
        String message = PROPERTY.matcher(String.valueOf(cause.getMessage()))
                .replaceAll(property -> Ascii.toUpperCase(property.group()).replace('.', '_'));
        return message.contains("OTEL_") ? message : message + " (check " + String.join(", ", variables.keySet()) + ")";
    }
}
