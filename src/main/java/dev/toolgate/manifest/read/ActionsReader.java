package dev.toolgate.manifest.read;

import com.google.common.base.CharMatcher;
import dev.toolgate.expression.Place;
import dev.toolgate.expression.Template;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Actions.Header;
import dev.toolgate.manifest.Actions.McpRule;
import dev.toolgate.manifest.Actions.McpToolPolicy;
import dev.toolgate.manifest.Actions.Response;
import dev.toolgate.manifest.Actions.Tls;
import dev.toolgate.manifest.HeaderNames;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.manifest.syntax.Spelling;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads a rule's {@code actions}. */
final class ActionsReader {
    private static final int MAX_HEADER_CHANGES = 16;
    private static final int MAX_HEADER_VALUE = 2048;

    private ActionsReader() {}

    static Actions read(Field field, ObjectId profile) {
        field.only(
                "bypass",
                "block",
                "mcpToolPolicy",
                "headerManipulation",
                "tls",
                "tokenTransformation",
                "audit",
                "httpCallout");

        Field callout = field.get("httpCallout");
        Field block = field.get("block");
        Field tools = field.get("mcpToolPolicy");
        Field headers = field.get("headerManipulation").only("set", "remove");
        Field tls = field.get("tls");
        Field token = field.get("tokenTransformation");
        List<Header> set = setHeaders(headers.get("set"), profile.kind() != Kind.SANDBOX);
        Actions actions = new Actions(
                field.get("bypass").flag(),
                block.isPresent() ? response(block) : null,
                tools.isPresent() ? toolPolicy(tools) : null,
                set,
                removeHeaders(headers.get("remove"), set),
                tls.isPresent() ? tls(tls) : null,
                CalloutReader.read(callout),
                TokenReader.read(token, profile),
                AuditReader.read(field.get("audit")));
        if (tls.isPresent()
                && (actions.bypass()
                        || Stream.of(block, tools, headers, callout, token).anyMatch(Field::isPresent))) {
            tls.fail("cannot be combined with another action, as the gateway never sees such a connection's requests");
        }
        return actions;
    }

    private static Tls tls(Field field) {
        String action = field.only("action").require("action").oneOf("Deny", "Passthrough");
        return action.equals("Deny") ? Tls.DENY : Tls.PASSTHROUGH;
    }

    private static Response response(Field field) {
        field.only("statusCode", "body");
        // The CRD also admits 1xx, which cannot end an exchange.
        return new Response(
                field.get("statusCode").integer(200, 599, 403),
                field.get("body").text());
    }

    private static McpToolPolicy toolPolicy(Field field) {
        field.only("defaultAction", "unsupportedVersionAction", "denyResponse", "rules");
        return new McpToolPolicy(
                field.require("rules").nonEmptyList(ActionsReader::toolRule),
                allows(field.get("defaultAction")),
                field.get("unsupportedVersionAction")
                        .oneOf("deny", "passthrough")
                        .equals("passthrough"),
                response(field.get("denyResponse")));
    }

    private static McpRule toolRule(Field field) {
        field.only("method", "toolNames", "action");
        Field methodField = field.require("method");
        String method = methodField.nonEmptyText(Integer.MAX_VALUE);
        // A rule on any other method does nothing, so a typo here would switch a denial off.
        if (!method.equals("tools/call") && Spelling.resembles(method, "tools/call")) {
            methodField.fail("unknown method " + Field.quote(method) + "; did you mean tools/call?");
        }
        return new McpRule(
                method, field.get("toolNames").list(Field::text), allows(field.require("action")), field.location());
    }

    private static boolean allows(Field field) {
        return field.oneOf("deny", "allow").equals("allow");
    }

    private static List<Header> setHeaders(Field field, boolean templates) {
        Map<String, Header> headers = new LinkedHashMap<>();
        for (Field entry : field.items(0, MAX_HEADER_CHANGES)) {
            Field name = entry.only("name", "value").require("name");
            Field value = entry.require("value");
            Header header = new Header(
                    HeaderNameReader.read(name, Format.LOWER_CASE_HEADER),
                    headerValue(value),
                    templates && value.text().contains("{{")
                            ? value.parsed(source -> Template.parse(source, Place.COMMON))
                                    .orElse(null)
                            : null);
            if (headers.putIfAbsent(header.name(), header) != null) {
                name.fail(header.name() + " is set twice");
            }
        }
        return List.copyOf(headers.values());
    }

    private static List<String> removeHeaders(Field field, List<Header> set) {
        Set<String> setNames = set.stream().map(Header::name).collect(Collectors.toSet());
        List<String> names = new ArrayList<>();
        for (Field entry : field.items(0, MAX_HEADER_CHANGES)) {
            String name = HeaderNames.isFraming(entry.text())
                    ? entry.text()
                    : HeaderNameReader.read(entry, Format.LOWER_CASE_HEADER);
            if (setNames.contains(name)) {
                entry.fail(name + " is both set and removed");
            }
            names.add(name);
        }
        return List.copyOf(names);
    }

    private static String headerValue(Field field) {
        String value = field.text(MAX_HEADER_VALUE);
        if (CharMatcher.javaIsoControl().matchesAnyOf(value)) {
            field.fail("a header value cannot hold a line break or another control character");
        } else if (value.startsWith(" ") || value.endsWith(" ")) {
            field.fail("a header value cannot start or end with a space");
        }
        return value;
    }
}
