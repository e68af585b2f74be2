package dev.toolgate.manifest.read;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableSet;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.ToolGuard.DenyAs;
import dev.toolgate.manifest.ToolGuard.RateLimit;
import dev.toolgate.manifest.ToolGuard.Requirement;
import dev.toolgate.manifest.ToolGuard.Tool;
import dev.toolgate.manifest.UriPattern;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads a ToolGuard or a GlobalToolGuard. */
final class GuardReader {
    private static final int MAX_TEXT = 2048;
    private static final int MAX_CALLS = 100_000;
    private static final Duration SHORTEST_WINDOW = Duration.ofSeconds(1);
    private static final Duration LONGEST_WINDOW = Duration.ofHours(24);

    private GuardReader() {}

    static ToolGuard read(ObjectId id, Field root) {
        Field spec = root.require("spec")
                .only(
                        "selector",
                        "match",
                        "denyAs",
                        "hideDeniedTools",
                        "tools",
                        "require",
                        "secrets",
                        "resources",
                        "prompts");
        Field hide = spec.get("hideDeniedTools");
        Field resources = spec.get("resources").only("allow");
        Field prompts = spec.get("prompts").only("allow");
        List<Tool> tools = new ArrayList<>();
        spec.get("tools").items().forEach(tool -> tools.add(tool(tool, tools.size())));
        return new ToolGuard(
                id,
                root.location(),
                AnnotationsReader.read(id, root),
                LabelReader.selector(spec.require("selector")),
                spec.require("match").nonEmptyList(entry -> MatchReader.read(entry, false)),
                spec.get("denyAs").oneOf(DenyAs.class, DenyAs.TOOL_ERROR),
                !hide.isPresent() || hide.flag(),
                List.copyOf(tools),
                requirements(spec.get("require"), ArgumentRule::compileOverBody),
                secrets(spec.get("secrets")),
                resources.isPresent()
                        ? resources.require("allow").items().stream()
                                .flatMap(uri -> uri.parsed(UriPattern::parse).stream())
                                .toList()
                        : null,
                prompts.isPresent()
                        ? ImmutableSet.copyOf(prompts.require("allow").list(Field::text))
                        : null);
    }

    private static Tool tool(Field field, int index) {
        field.only("names", "require", "rateLimit", "pin", "marks", "approval");
        Set<String> names = ImmutableSet.copyOf(field.get("names").list(Field::text));
        Field pin = field.get("pin");
        String digest = pin.text(Format.PIN);
        if (pin.isPresent() && names.size() != 1) {
            pin.fail("is the digest of one tool, so names must hold exactly one");
        }
        if (Stream.of("require", "rateLimit", "pin", "marks", "approval")
                .noneMatch(key -> field.getOrMisspelt(key).isPresent())) {
            field.fail(
                    "needs require, rateLimit, pin, marks or approval; a guard allows nothing, so naming a tool alone has no effect");
        }
        Field limit = field.get("rateLimit").only("calls", "per");
        return new Tool(
                "tools[" + index + "]",
                field.location(),
                names,
                requirements(field.get("require"), ArgumentRule::compile),
                limit.isPresent() ? rateLimit(limit) : null,
                pin.isPresent() ? digest : null,
                ImmutableSet.copyOf(field.get("marks").list(mark -> mark.text(Format.ENTRY_NAME))),
                ApprovalReader.read(field.get("approval")));
    }

    private static List<Requirement> requirements(Field list, Function<String, ArgumentRule> compiler) {
        return list.items().stream()
                .flatMap(entry -> requirement(entry, compiler).stream())
                .toList();
    }

    private static Optional<Requirement> requirement(Field field, Function<String, ArgumentRule> compiler) {
        Field expression = field.only("expression", "message").require("expression");
        String source = expression.nonEmptyText(MAX_TEXT);
        String message = field.get("message").text(MAX_TEXT);
        return expression
                .compiled(compiler)
                .map(rule -> new Requirement(rule, message.isEmpty() ? "the call must satisfy: " + source : message));
    }

    private static ToolGuard.Secrets secrets(Field field) {
        field.only("inRequests", "inReplies", "exceptTools");
        if (field.isPresent()
                && Stream.of("inRequests", "inReplies")
                        .noneMatch(key -> field.getOrMisspelt(key).isPresent())) {
            field.fail("needs inRequests or inReplies");
        }
        return new ToolGuard.Secrets(
                action(field.get("inRequests").oneOf("Allow", "Deny")),
                action(field.get("inReplies").oneOf("Allow", "Redact", "Deny")),
                ImmutableSet.copyOf(field.get("exceptTools").list(Field::text)));
    }

    private static ToolGuard.Secrets.Action action(String name) {
        return ToolGuard.Secrets.Action.valueOf(Ascii.toUpperCase(name));
    }

    private static RateLimit rateLimit(Field field) {
        Field per = field.require("per");
        Duration window = per.parsed(GoDuration::parse).orElse(SHORTEST_WINDOW);
        if (window.compareTo(SHORTEST_WINDOW) < 0 || window.compareTo(LONGEST_WINDOW) > 0) {
            per.fail("must be from 1s to 24h");
        }
        return new RateLimit(field.require("calls").integer(1, MAX_CALLS, 1), window);
    }
}
