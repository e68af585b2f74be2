package dev.toolgate.policy.callout;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Maps;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.HttpCallout;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.PendingCallout;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.input.Request;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * All that a provider is shown in one call.
 *
 * @param request without the headers and body, which are in {@code shown}
 * @param status of the reply; 0 in the request's phase
 * @param shown the request or the reply, as the phase has it
 */
public record CalloutQuestion(
        String provider, Facts.Pod source, RuleRef rule, Summary request, int status, Shown shown) {
    public record Summary(
            String id, String method, String scheme, Authority authority, String target, String contentType) {}

    /** What the policy does not disclose is null. */
    public record Shown(
            String contentType,
            @Nullable Map<String, String> headers,
            @Nullable Body body) {}

    /** {@code headers} and {@code body} are those of the message that the phase is about. */
    public static CalloutQuestion of(
            PendingCallout callout,
            HttpCallout.Phase phase,
            Request request,
            int status,
            Headers headers,
            @Nullable Body body) {
        return new CalloutQuestion(
                callout.action().provider(),
                callout.source(),
                callout.rule(),
                new Summary(
                        value(request.headers(), "x-request-id"),
                        request.method(),
                        request.scheme(),
                        request.authority(),
                        request.target(),
                        value(request.headers(), "content-type")),
                status,
                new Shown(value(headers, "content-type"), disclosed(headers, phase.headers()), body));
    }

    public boolean isAboutReply() {
        return status != 0;
    }

    public long bodySize() {
        Body body = shown.body();
        return body == null ? 0 : body.size();
    }

    /** The most that the body comes to in a JSON string, where a control character takes six bytes. */
    public long escapedBodySize() {
        long size = 0;
        try (InputStream body = requireNonNullElse(shown.body(), Body.EMPTY).open()) {
            for (byte[] part = body.readNBytes(8192); part.length > 0; part = body.readNBytes(8192)) {
                for (byte each : part) {
                    size += each == '"' || each == '\\' || each == '\n' ? 2 : each >= 0 && each < ' ' ? 6 : 1;
                }
            }
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return size;
    }

    private static String value(Headers headers, String name) {
        return WireText.toText(requireNonNullElse(headers.last(name), ""));
    }

    /** A repeated header is shown with all its values, so that none can hide behind another. */
    private static @Nullable Map<String, String> disclosed(Headers headers, HttpCallout.@Nullable HeaderFilter filter) {
        if (filter == null) {
            return null;
        }
        ListMultimap<String, String> values = LinkedListMultimap.create();
        headers.forEach("", (name, value) -> {
            if (filter.shows(name)) {
                values.put(name, WireText.toText(value));
            }
        });
        return Maps.toMap(values.keySet(), name -> String.join(name.equals("cookie") ? "; " : ", ", values.get(name)));
    }

    /** The headers may hold credentials. */
    @Override
    public String toString() {
        return "a question to " + provider;
    }
}
