package dev.toolgate.manifest.read;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.util.List;

/**
 * Reads an entry of a rule's {@code match}. An invalid domain is read as {@code *}, so the invalid object denies every
 * host.
 */
final class MatchReader {
    static final Match ANY_HOST =
            new Match(List.of(Domain.ANY), List.of(), List.of(), List.of(), List.of(), List.of(), List.of());

    private static final int MAX_PORT = 65_535;
    private static final int MAX_PATH = 256;
    private static final int MAX_VALUE = 512;

    private MatchReader() {}

    static Match read(Field field, boolean forTls) {
        field.only("domains", "paths", "methods", "ports", "schemes", "headers", "queryParams");
        if (forTls) {
            for (String key : List.of("paths", "methods", "schemes", "headers", "queryParams")) {
                if (field.get(key).isPresent()) {
                    field.get(key).fail("a rule with a tls action can match on domains and ports only");
                }
            }
        }
        List<Domain> domains = field.require("domains").nonEmptyList(MatchReader::domain);
        return new Match(
                domains.isEmpty() ? ANY_HOST.domains() : domains,
                field.get("paths").list(MatchReader::path),
                field.get("methods").list(MatchReader::method),
                field.get("ports").list(port -> port.integer(1, MAX_PORT, 1)),
                field.get("schemes").list(scheme -> scheme.text(Format.SCHEME)),
                field.get("headers").list(MatchReader::header),
                field.get("queryParams").list(parameter -> named(parameter, Format.QUERY_KEY)));
    }

    private static Domain domain(Field field) {
        return field.parsed(Domain::parse).orElse(Domain.ANY);
    }

    private static String method(Field field) {
        return field.oneOf("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "CONNECT", "TRACE");
    }

    private static TextMatch path(Field field) {
        field.only("type", "value");
        Field typeField = field.get("type");
        String type = typeField.oneOf("Prefix", "Exact", "Regex");
        Field value = field.require("value");
        String text = value.nonEmptyText(MAX_PATH);
        if (!type.equals("Regex") && !typeField.failed()) {
            // Such a rule would load and then never match.
            if (!text.startsWith("/")) {
                value.fail("a path starts with /; for a pattern, set type: Regex");
            } else if (text.contains("?")) {
                value.fail("a path holds no query; use queryParams");
            }
        }
        return textMatch(type, text, value);
    }

    private static Match.Named header(Field field) {
        Match.Named header = named(field, Format.HEADER);
        return new Match.Named(Ascii.toLowerCase(header.name()), header.value());
    }

    private static Match.Named named(Field field, Format nameFormat) {
        field.only("name", "type", "value");
        String name = field.require("name").text(nameFormat);
        String type = field.get("type").oneOf("Exact", "Prefix", "Regex");
        Field value = field.require("value");
        return new Match.Named(name, textMatch(type, value.nonEmptyText(MAX_VALUE), value));
    }

    private static TextMatch textMatch(String type, String text, Field value) {
        TextMatch literal = type.equals("Prefix") ? new TextMatch.Prefix(text) : new TextMatch.Exact(text);
        return type.equals("Regex")
                ? value.compiled(MatchReader::regex).map(TextMatch.class::cast).orElse(literal)
                : literal;
    }

    private static TextMatch.Regex regex(String text) {
        try {
            return TextMatch.Regex.compile(text);
        } catch (IllegalArgumentException e) {
            throw new IllegalArgumentException("not an RE2 expression: " + e.getMessage(), e);
        }
    }
}
