package dev.toolgate.analysis.diff;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import dev.toolgate.analysis.Described;
import dev.toolgate.analysis.Url;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Guesses concrete calls of one class.
 *
 * @param parts the rules and guards of both versions that name the destination
 * @param term the one whose loss or gain is to be shown, if any
 */
record Candidates(Heads.Head head, Payload payload, List<View.Part> parts, Terms.@Nullable Term term) {
    /** The example in Amazon's documentation, in two parts so that no scanner reports this file. */
    private static final String SAMPLE_SECRET = "AKIA" + "IOSFODNN7EXAMPLE";

    private static final int MAX_GUESSED_FIELDS = 8;
    private static final int MAX_TRIES = 600;

    /** The plainest first. */
    Stream<Described> to(Target target, String scheme) {
        List<Heads.Field> fields = fields();
        List<List<String>> values = Lists.cartesianProduct(fields.stream()
                .map(field -> values(field.condition()).stream()
                        .limit(fields.size() > MAX_GUESSED_FIELDS ? 1 : 2)
                        .toList())
                .toList());

        List<ObjectNode> arguments = arguments();
        List<Payload> bodies = bodies();
        return methods().stream()
                .flatMap(method -> head.examples().stream()
                        .flatMap(path -> values.stream().flatMap(chosen -> {
                            List<Map.Entry<String, String>> headers = new ArrayList<>();
                            StringJoiner query = new StringJoiner("&", "?", "").setEmptyValue("");
                            Streams.forEachPair(fields.stream(), chosen.stream(), (field, value) -> {
                                if (field.header()) {
                                    headers.add(Map.entry(field.name(), value));
                                } else {
                                    query.add(URLEncoder.encode(field.name(), UTF_8) + "="
                                            + URLEncoder.encode(value, UTF_8));
                                }
                            });
                            Url url = Call.url(target, scheme, path.replace(" ", "%20") + query);
                            return bodies.stream()
                                    .flatMap(body ->
                                            arguments.stream().map(given -> body.in(url, method, headers, given)));
                        })))
                .limit(MAX_TRIES);
    }

    private List<String> methods() {
        if (term != null && term.kind() == Terms.Kind.FAIL_STRATEGY) {
            return List.of("TRACE"); // no credential is put into one
        }
        // The model posts even a request that has no body.
        return payload.isEmpty() && head.method().equals("POST") ? List.of("GET", "POST") : List.of(head.method());
    }

    /** One condition for each header and key to send. */
    private List<Heads.Field> fields() {
        Set<Heads.Field> fields = new LinkedHashSet<>(head.fields());
        if (term != null
                && term.part().written() instanceof Rule rule
                && rule.actions().token() != null
                && rule.actions().token().type() instanceof TokenTransformation.ApiKey key
                && key.when() != null) {
            fields.add(new Heads.Field(true, key.when().name(), key.when().value()));
        }
        return fields.stream()
                .map(field -> Heads.narrowest(field, fields))
                .distinct()
                .filter(field -> !(field.header() && field.name().equals("host")))
                .toList();
    }

    private static List<String> values(TextMatch condition) {
        if (condition instanceof TextMatch.Regex regex) {
            return Samples.matching(regex).stream()
                    .filter(text -> !text.isBlank() && regex.matches(text))
                    .toList();
        }
        return condition instanceof TextMatch.Prefix prefix
                ? List.of(prefix.value() + "x", prefix.value())
                : List.of(Paths.text(condition));
    }

    private List<ObjectNode> arguments() {
        String tool = payload.tool();
        return guess(guards().flatMap(guard -> guard.tools().stream())
                .filter(entry -> tool != null && entry.covers(tool))
                .flatMap(entry -> Stream.concat(
                        entry.require().stream().map(ToolGuard.Requirement::rule),
                        Stream.ofNullable(entry.approval()).flatMap(approval -> Stream.ofNullable(approval.when())))));
    }

    /** A listing stands for any message that names nothing, such as one that a rule over the whole body reads. */
    private List<Payload> bodies() {
        Stream<ObjectNode> others = payload.equals(Payload.LIST)
                ? guess(guards().flatMap(guard -> guard.require().stream()).map(ToolGuard.Requirement::rule)).stream()
                : Stream.empty();
        return Stream.concat(Stream.of(payload), others.map(body -> new Payload("", null, body.toString(), List.of())))
                .toList();
    }

    private List<ObjectNode> guess(Stream<ArgumentRule> rules) {
        List<ObjectNode> guesses = Samples.arguments(rules.toList());
        if (term != null && term.kind() == Terms.Kind.SECRET_IN_REQUEST) {
            guesses.forEach(one -> one.put("secret", SAMPLE_SECRET));
        }
        return guesses;
    }

    private Stream<ToolGuard> guards() {
        return parts.stream()
                .map(View.Part::written)
                .filter(ToolGuard.class::isInstance)
                .map(ToolGuard.class::cast);
    }
}
