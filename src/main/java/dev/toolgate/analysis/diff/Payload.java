package dev.toolgate.analysis.diff;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Iterables;
import dev.toolgate.analysis.Described;
import dev.toolgate.analysis.Url;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.UriPattern;
import dev.toolgate.net.Body;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * One class of request bodies, with the headers that say how to read it.
 *
 * @param subject the tool, resource or prompt that it is about; empty if it stands for a form of message
 * @param body null for none, or for the usual call of {@code tool}
 */
record Payload(
        String subject, @Nullable String tool, @Nullable String body, List<Map.Entry<String, String>> headers) {
    static final Payload NONE = new Payload("", null, null, List.of());
    static final Payload LIST = message("", "tools/list", Map.of());

    /** One of each class that those rules and guards tell apart. The other methods that name a subject follow these. */
    static List<Payload> classes(List<View.Part> parts) {
        Set<String> tools = new LinkedHashSet<>();
        Set<String> uris = new LinkedHashSet<>();
        Set<String> prompts = new LinkedHashSet<>();
        boolean read = false;
        for (View.Part part : parts) {
            if (part.written() instanceof Rule rule && rule.actions().mcpToolPolicy() != null) {
                read = true;
                rule.actions().mcpToolPolicy().rules().forEach(one -> tools.addAll(one.toolNames()));
            } else if (part.written() instanceof ToolGuard guard) {
                read = true;
                guard.tools().forEach(entry -> tools.addAll(entry.names()));
                tools.addAll(guard.secrets().exceptTools());
                requireNonNullElse(guard.resources(), List.<UriPattern>of())
                        .forEach(pattern -> uris.add(pattern.stem()));
                prompts.addAll(requireNonNullElse(guard.prompts(), Set.of()));
            }
        }
        if (!read) {
            return List.of(NONE, call("any_tool"));
        }
        tools.add(Samples.other("other_tool", tools));
        List<Payload> classes = new ArrayList<>();
        tools.forEach(tool -> classes.add(call(tool)));
        if (parts.stream()
                .anyMatch(part -> part.written() instanceof ToolGuard guard
                        && (guard.resources() != null || guard.prompts() != null))) {
            for (String stem : uris) {
                Stream.of(Samples.beyond(stem, uris), stem)
                        .forEach(uri -> classes.add(message(uri, "resources/read", Map.of("uri", uri))));
            }
            String elsewhere = Samples.beyond("", uris) + "://other";
            classes.add(message(elsewhere, "resources/read", Map.of("uri", elsewhere)));
            prompts.add(Samples.other("other_prompt", prompts));
            prompts.forEach(prompt -> classes.add(message(prompt, "prompts/get", Map.of("name", prompt))));
            classes.addAll(List.of(message("", "resources/read", Map.of()), message("", "prompts/get", Map.of())));
        }
        List<Map.Entry<String, String>> oddVersion = List.of(Map.entry("mcp-protocol-version", "1999-01-01"));
        tools.forEach(tool -> classes.add(new Payload("", tool, null, oddVersion)));
        Payload nameless = message("", "tools/call", Map.of());
        classes.addAll(List.of(
                NONE,
                LIST,
                nameless,
                new Payload("", null, nameless.body, oddVersion),
                text("not JSON"),
                text("[]"),
                // Whatever reads a body refuses this one, as it does one that is too large or belies its headers.
                text("{\"method\":\"tools/call\",\"params\":{\"name\":\"a\",\"name\":\"b\"}}"),
                text("{\"method\":\"ping\",\"id\":1,\"id\":2}"),
                new Payload(
                        "",
                        null,
                        null,
                        List.of(Map.entry("connection", "upgrade"), Map.entry("upgrade", "websocket")))));

        return classes;
    }

    boolean isEmpty() {
        return tool == null && body == null;
    }

    private static Payload call(String tool) {
        return new Payload(tool, tool, null, List.of());
    }

    private static Payload text(String body) {
        return new Payload("", null, body, List.of());
    }

    private static Payload message(String subject, String method, Map<String, String> params) {
        return new Payload(
                subject,
                null,
                JsonMapper.shared()
                        .writeValueAsString(
                                ImmutableMap.of("jsonrpc", "2.0", "id", 1, "method", method, "params", params)),
                List.of());
    }

    /** A request with this body, after those other headers. */
    Described in(Url url, String method, List<Map.Entry<String, String>> others, @Nullable JsonNode arguments) {
        return new Described(
                url,
                method,
                ImmutableList.copyOf(Iterables.concat(others, headers)),
                tool,
                tool == null ? null : arguments,
                body == null ? null : Body.of(body.getBytes(UTF_8)));
    }
}
