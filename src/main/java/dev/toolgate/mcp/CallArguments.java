package dev.toolgate.mcp;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The parts of a message that only guards judge.
 *
 * @param ambiguity why servers could read the message in different ways, or which limit it is over; else null
 * @param values the arguments that the called tool's rules read, as JSON values
 * @param subjects the members of {@code params} that name a resource or a prompt, as JSON values
 * @param body the members of the body that the rules over {@code body} read
 * @param secret the kind of a secret that is anywhere in the body, if one was looked for
 */
public record CallArguments(
        @Nullable String ambiguity,
        Map<String, @Nullable Object> values,
        Map<String, @Nullable Object> subjects,
        Map<String, @Nullable Object> body,
        @Nullable String secret) {
    public static final CallArguments NONE = new CallArguments(null, Map.of(), Map.of());

    public CallArguments(
            @Nullable String ambiguity, Map<String, @Nullable Object> values, Map<String, @Nullable Object> subjects) {
        this(ambiguity, values, subjects, Map.of(), null);
    }

    CallArguments withSecret(String kind) {
        return new CallArguments(ambiguity, values, subjects, body, kind);
    }

    /** The URIs that the method reads, subscribes to or completes, with null for one that is missing or not a string. */
    public List<@Nullable String> resources(String method) {
        List<?> uris = switch (method) {
            case "resources/read", "resources/subscribe" -> Collections.singletonList(subjects.get("uri"));
            case "completion/complete" ->
                completesPrompt() ? List.of() : Collections.singletonList(member("ref", "uri"));
            case "subscriptions/listen" -> {
                Object wanted = member("notifications", "resourceSubscriptions");
                yield wanted instanceof List<?> list
                        ? list
                        : Stream.ofNullable(wanted).toList();
            }
            default -> List.of();
        };
        List<@Nullable String> texts = new ArrayList<>();
        uris.forEach(uri -> texts.add(text(uri)));
        return texts;
    }

    /** As {@link #resources}, for prompts. */
    public List<@Nullable String> prompts(String method) {
        if (method.equals("prompts/get")) {
            return Collections.singletonList(text(subjects.get("name")));
        }
        // A reference of unknown type must pass as both a prompt and a resource.
        boolean completes = method.equals("completion/complete") && !"ref/resource".equals(member("ref", "type"));
        return completes ? Collections.singletonList(text(member("ref", "name"))) : List.of();
    }

    private boolean completesPrompt() {
        return "ref/prompt".equals(member("ref", "type"));
    }

    private @Nullable Object member(String subject, String key) {
        return subjects.get(subject) instanceof Map<?, ?> map ? map.get(key) : null;
    }

    private static @Nullable String text(@Nullable Object value) {
        return value instanceof String text ? text : null;
    }
}
