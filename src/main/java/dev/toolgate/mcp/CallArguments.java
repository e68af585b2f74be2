package dev.toolgate.mcp;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What a guard needs of a message besides its {@link ParsedBody}.
 *
 * @param doubt why servers could read the message in different ways, or why it is too much to judge; else null
 * @param arguments those that were wanted, as JSON values
 * @param subjects the members of {@code params} that name a resource or a prompt, as JSON values
 */
public record CallArguments(
        @Nullable String doubt, Map<String, @Nullable Object> arguments, Map<String, @Nullable Object> subjects) {
    /**
     * Which of a call's arguments to keep.
     *
     * @param keys those that rules read, at any depth
     * @param all whether to keep the other arguments too
     */
    public record Wanted(Set<String> keys, boolean all) {}

    /** The resources that a message with that method reads, subscribes to or completes. Null stands for no string. */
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
        // A reference that does not say it is to a resource is held to both lists.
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
