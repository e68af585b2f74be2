package dev.toolgate.expression;

import com.google.common.base.Ascii;
import com.google.common.collect.Maps;
import dev.toolgate.expression.Shape.Fields;
import dev.toolgate.expression.Shape.Member;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The variables of each {@link Place}, with their names in templates and in CEL. */
final class Variables {
    private static final Shape STRINGS = new Shape.MapOf(Shape.Plain.STRING);

    static final Member INPUTS = field("Inputs", "inputs", new Shape.MapOf(STRINGS), Variables::inputs);

    private static final List<Member> COMMON = List.of(
            group(
                            "Request",
                            "request",
                            text("Host", "host", facts -> facts.request().host()),
                            number("Port", "port", facts -> facts.request().port()),
                            text("Path", "path", facts -> facts.request().path())
                                    .influencedBy(CallerInfluence.PATH),
                            text("Method", "method", facts -> facts.request().method()),
                            text("Scheme", "scheme", facts -> facts.request().scheme()),
                            field(
                                    "Query",
                                    "",
                                    new Shape.MapOf(new Shape.ListOf(Shape.Plain.STRING)),
                                    facts -> facts.request().query()),
                            field(
                                    "",
                                    "headers",
                                    STRINGS,
                                    facts -> facts.request().headers()),
                            field(
                                    "",
                                    "queryParams",
                                    STRINGS,
                                    facts ->
                                            Maps.transformValues(facts.request().query(), Variables::first)),
                            method(
                                    "Header",
                                    (facts, name) ->
                                            facts.request().headers().getOrDefault(Ascii.toLowerCase(name), "")),
                            method(
                                    "QueryParam",
                                    (facts, name) ->
                                            first(facts.request().query().getOrDefault(name, List.of()))))
                    .influencedBy(CallerInfluence.TEXT),
            group(
                    "Pod",
                    "pod",
                    text("Name", "name", facts -> facts.pod().name()),
                    text("Namespace", "namespace", facts -> facts.pod().namespace()),
                    text("IP", "ip", facts -> facts.pod().ip()),
                    field("Labels", "labels", STRINGS, facts -> facts.pod().labels()),
                    method("Label", (facts, key) -> facts.pod().labels().getOrDefault(key, ""))),
            group(
                    "Profile",
                    "profile",
                    text("Name", "name", facts -> facts.origin().profileName()),
                    text("Namespace", "namespace", facts -> facts.origin().profileNamespace())),
            group("Rule", "rule", text("Name", "name", facts -> facts.origin().rule())),
            INPUTS);

    private static final List<Member> CREDENTIAL = List.of(
            text("Token", "token", facts -> credential(facts).token()),
            group(
                            "Header",
                            "header",
                            text("Name", "name", facts -> credential(facts).headerName()),
                            text("Value", "value", facts -> credential(facts).headerValue()))
                    .influencedBy(CallerInfluence.TEXT));

    private static final Member MATCHED = group(
                    "Matched",
                    "",
                    text("Host", "", facts -> outcome(facts).matched().host()),
                    text("Method", "", facts -> outcome(facts).matched().method()),
                    text("Path", "", facts -> outcome(facts).matched().path()).influencedBy(CallerInfluence.PATH),
                    number("Port", "", facts -> outcome(facts).matched().port()),
                    field(
                            "Headers",
                            "",
                            STRINGS,
                            facts -> outcome(facts).matched().headers()),
                    field(
                            "QueryParams",
                            "",
                            STRINGS,
                            facts -> outcome(facts).matched().queryParams()))
            .influencedBy(CallerInfluence.TEXT);

    private static final List<Member> AUDIT = List.of(
            text("Result", "result", facts -> outcome(facts).result()),
            group(
                    "Response",
                    "response",
                    number("Status", "status", facts -> outcome(facts).status())),
            MATCHED,
            field("MatchedCriteria", "", MATCHED.shape(), facts -> facts).influencedBy(CallerInfluence.TEXT),
            group(
                            "MCP",
                            "mcp",
                            text("Method", "method", facts -> outcome(facts).mcpMethod()),
                            text("Tool", "tool", facts -> outcome(facts).tool()))
                    .influencedBy(CallerInfluence.TEXT),
            group(
                    "Decision",
                    "decision",
                    text("ID", "id", facts -> outcome(facts).decisionId()),
                    text("Reason", "reason", facts -> outcome(facts).reason())));

    private static final Fields COMMON_ROOT = root(List.of());
    private static final Fields CREDENTIAL_ROOT = root(CREDENTIAL);
    private static final Fields AUDIT_ROOT = root(AUDIT);

    private Variables() {}

    static Fields in(Place place) {
        return switch (place) {
            case COMMON -> COMMON_ROOT;
            case CREDENTIAL -> CREDENTIAL_ROOT;
            case AUDIT -> AUDIT_ROOT;
        };
    }

    private static Fields root(List<Member> own) {
        return new Fields(
                "this template", Stream.concat(COMMON.stream(), own.stream()).toList());
    }

    private static Member group(String template, String cel, Member... members) {
        return field(template, cel, new Fields(template, List.of(members)), facts -> facts);
    }

    private static Member text(String template, String cel, Function<Facts, Object> reader) {
        return field(template, cel, Shape.Plain.STRING, reader);
    }

    private static Member number(String template, String cel, Function<Facts, Integer> reader) {
        return field(
                template, cel, Shape.Plain.INT, facts -> reader.apply(facts).longValue());
    }

    private static Member field(String template, String cel, Shape shape, Function<Facts, Object> reader) {
        return new Member(template, cel, shape, CallerInfluence.NONE, false, (facts, unused) -> reader.apply(facts));
    }

    private static Member method(String template, BiFunction<Facts, String, Object> reader) {
        return new Member(template, "", Shape.Plain.STRING, CallerInfluence.NONE, true, reader);
    }

    private static String first(List<String> values) {
        return values.isEmpty() ? "" : values.get(0);
    }

    private static Object inputs(Facts facts) {
        return present(facts.inputs(), "the inputs cannot be read, as a ConfigMap is missing");
    }

    private static Facts.Credential credential(Facts facts) {
        return present(facts.credential(), "there is no credential");
    }

    private static Facts.Outcome outcome(Facts facts) {
        return present(facts.outcome(), "the request has no result yet");
    }

    private static <T> T present(@Nullable T value, String otherwise) {
        if (value == null) {
            throw new Failure(otherwise);
        }
        return value;
    }
}
