package dev.toolgate.callout;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableListMultimap;
import dev.toolgate.manifest.HeaderNames;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.callout.ChangedHeaders;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads a provider's answer. No complaint quotes it, as it may repeat what the provider was shown. */
final class AnswerJson {
    private static final int MAX_REASON = 256;
    private static final int MAX_CHANGES = 256;

    private AnswerJson() {}

    static CalloutAnswer read(String text, boolean aboutReply) {
        try {
            return answer(JsonMapper.shared().readTree(text), aboutReply);
        } catch (JacksonException e) {
            return new CalloutAnswer.Failed("its answer is not JSON");
        } catch (IllegalArgumentException e) {
            return new CalloutAnswer.Failed("its answer is invalid: " + e.getMessage());
        }
    }

    private static CalloutAnswer answer(JsonNode root, boolean aboutReply) {
        checkArgument(
                QuestionJson.VERSION.equals(text(root, "version")), "version must be \"%s\"", QuestionJson.VERSION);
        String action = requireNonNullElse(text(root, "action"), "continue");
        String reason = requireNonNullElse(text(root, "reason"), "");
        if (action.equals("respond")) {
            return respond(root, reason);
        }
        checkArgument(action.equals("continue"), "action must be continue or respond");
        checkArgument(reason.isEmpty(), "only respond can have a reason");
        String other = aboutReply ? "request" : "response";
        checkArgument(!root.hasNonNull(other), "continue cannot have %s in this phase", other);
        JsonNode message = object(root, aboutReply ? "response" : "request");
        String body = text(message, "body");
        // The gateway frames each message itself.
        List<HeaderChange> changes = changes(message).stream()
                .filter(change -> !HeaderNames.isFraming(change.name()))
                .toList();
        return new CalloutAnswer.Continue(
                changes, body == null ? null : Body.of(body.getBytes(UTF_8)), aboutReply ? status(message) : 0);
    }

    private static CalloutAnswer respond(JsonNode root, String reason) {
        checkArgument(!root.hasNonNull("request"), "respond cannot have request");
        checkArgument(
                reason.getBytes(UTF_8).length <= MAX_REASON
                        && CharMatcher.javaIsoControl().matchesNoneOf(reason),
                "reason must have at most %s bytes, and no control character",
                MAX_REASON);
        JsonNode response = object(root, "response");
        int status = status(response);
        checkArgument(status != 0, "respond needs response.statusCode");
        List<HeaderChange> changes = changes(response);
        checkArgument(changes.stream().allMatch(change -> change.value() != null), "respond cannot remove a header");
        String body = requireNonNullElse(text(response, "body"), "");
        Headers usual = body.isEmpty() ? Headers.of() : Headers.of("content-type", "text/plain; charset=utf-8");
        ImmutableListMultimap.Builder<String, String> headers = ImmutableListMultimap.builder();
        new ChangedHeaders(usual, changes).forEach("", headers::put);
        return new CalloutAnswer.Respond(new Denial.Reply(status, headers.build(), body), reason);
    }

    /** 0 if there is none. */
    private static int status(JsonNode response) {
        if (!response.hasNonNull("statusCode")) {
            return 0;
        }
        JsonNode status = response.path("statusCode");
        checkArgument(
                status.isInt() && status.intValue() >= 200 && status.intValue() <= 599,
                "statusCode must be from 200 to 599");
        return status.intValue();
    }

    private static List<HeaderChange> changes(JsonNode message) {
        JsonNode list = message.path("headers");
        checkArgument(
                !message.hasNonNull("headers") || (list.isArray() && list.size() <= MAX_CHANGES),
                "headers must be a list of at most %s entries",
                MAX_CHANGES);
        return list.valueStream().map(AnswerJson::change).toList();
    }

    private static HeaderChange change(JsonNode entry) {
        String operation = requireNonNullElse(text(entry, "operation"), "");
        checkArgument(Set.of("set", "append", "remove").contains(operation), "operation must be set, append or remove");
        String name = Ascii.toLowerCase(requireNonNullElse(text(entry, "name"), ""));
        String value = text(entry, "value");
        checkArgument(
                (value == null) == operation.equals("remove"),
                "set and append need a value, and remove cannot have one");
        checkArgument(value == null || HeaderNames.isValue(value), "a header's value holds a control character");
        checkArgument(Format.HEADER.accepts(name), "a header's name is malformed");
        boolean changeable =
                HeaderNames.isChangeable(name) && !name.equals("content-encoding") && !name.startsWith("x-envoy");
        checkArgument(
                changeable || (value == null && HeaderNames.isFraming(name)),
                "a callout cannot %s %s",
                operation,
                name);
        return new HeaderChange(
                name, value == null ? null : WireText.toBytes(value.strip()), operation.equals("append"));
    }

    private static JsonNode object(JsonNode parent, String field) {
        checkArgument(!parent.hasNonNull(field) || parent.path(field).isObject(), "%s must be an object", field);
        return parent.path(field);
    }

    private static @Nullable String text(JsonNode parent, String field) {
        if (!parent.hasNonNull(field)) {
            return null;
        }
        checkArgument(parent.path(field).isString(), "%s must be a string", field);
        return parent.path(field).asString();
    }
}
