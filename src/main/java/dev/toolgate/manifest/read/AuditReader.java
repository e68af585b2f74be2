package dev.toolgate.manifest.read;

import dev.toolgate.expression.Cel;
import dev.toolgate.expression.Place;
import dev.toolgate.expression.Template;
import dev.toolgate.expression.UrlTemplate;
import dev.toolgate.manifest.Audit;
import dev.toolgate.manifest.Value;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Reads an {@code audit} list. */
final class AuditReader {
    private static final Duration SHORTEST = Duration.ofMillis(500);
    private static final Duration USUAL = Duration.ofSeconds(2);
    private static final Duration LONGEST = Duration.ofSeconds(30);
    private static final int MAX_TEXT = 8192;
    private static final int MAX_LINE = 2048;

    private AuditReader() {}

    static List<Audit> read(Field list) {
        Set<String> names = new HashSet<>();
        return list.list(entry -> audit(entry.only("name", "when", "webhook"), names));
    }

    private static Audit audit(Field field, Set<String> names) {
        String name = field.require("name").unique(Format.ENTRY_NAME, names);
        Field webhook = field.require("webhook").only("url", "request", "timeout");
        Field url = webhook.require("url");
        url.nonEmptyText(MAX_LINE);
        Optional<UrlTemplate> urlTemplate = url.parsed(source -> UrlTemplate.parse(source, Place.AUDIT));
        Field request = webhook.get("request").only("method", "headers", "body");
        Field body = request.get("body").only("json", "text");
        boolean json = body.exactlyOne("json", "text").equals("json");
        return new Audit(
                name,
                when(field.get("when")),
                request.get("method").oneOf("POST", "PUT", "PATCH"),
                new Value.Written<>(
                        url.text(), facts -> urlTemplate.orElseThrow().render(facts)),
                request.get("headers").list(AuditReader::header),
                !body.isPresent() ? null : json ? "application/json" : "text/plain; charset=utf-8",
                json ? JsonBody.read(body.get("json").mapping()) : template(body.get("text"), MAX_TEXT),
                timeout(webhook.get("timeout")));
    }

    private static Value<Boolean> when(Field field) {
        if (field.text().isBlank()) {
            return new Value.Constant<>(true);
        }
        Optional<Cel<Boolean>> condition = field.compiled(source -> Cel.condition(source, Place.AUDIT));
        return new Value.Written<>(
                field.text(), facts -> condition.orElseThrow().evaluate(facts));
    }

    private static Audit.Header header(Field field) {
        Field name = field.only("name", "value").require("name");
        String header = HeaderNameReader.read(name, Format.HEADER);
        if (header.equals("idempotency-key")) {
            name.fail("the gateway sets it, so that every attempt at one event has the same");
        }
        return new Audit.Header(header, template(field.require("value"), MAX_LINE));
    }

    static Value<String> template(Field field, int maxLength) {
        String text = field.text(maxLength);
        return field.parsed(source -> Template.parse(source, Place.AUDIT))
                .<Value<String>>map(template -> new Value.Written<>(text, template::render))
                .orElse(new Value.Constant<>(""));
    }

    private static Duration timeout(Field field) {
        Duration timeout = field.parsed(GoDuration::parse).orElse(USUAL);
        if (timeout.compareTo(SHORTEST) < 0 || timeout.compareTo(LONGEST) > 0) {
            field.fail("must be from 500ms to 30s");
        }
        return timeout;
    }
}
