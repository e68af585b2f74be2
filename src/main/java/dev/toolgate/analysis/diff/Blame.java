package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.UriPattern;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.Reason;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Names the lines behind a call that the old version refuses and the new one allows. */
record Blame(Findings.Cause cause, String summary, List<Line> lines) {
    private static final Map<Reason, String> SUBJECTS = Map.of(
            Reason.TOOL_DENIED,
            "the tool ",
            Reason.RESOURCE_DENIED,
            "the resource ",
            Reason.PROMPT_DENIED,
            "the prompt ");
    private static final Set<Reason> BY_FORM = Set.of(
            Reason.UNREADABLE_BODY,
            Reason.AMBIGUOUS_CALL,
            Reason.UNSUPPORTED_MCP_VERSION,
            Reason.NOT_INSPECTABLE,
            Reason.AMBIGUOUS_PATH);
    private static final Set<Reason> SKIPS = Set.of(Reason.BYPASS, Reason.TLS_PASSTHROUGH, Reason.TCP_ALLOWED);

    static Blame of(Slice was, Slice is, Payload payload, Forecast then, Forecast now) {
        return was.isReachable() ? ofRefusal(was, is, payload, then, now) : ofReach(was, is);
    }

    /** For a destination that no request could reach under the old version. */
    static Blame ofReach(Slice was, Slice is) {
        Target target = was.target();
        EgressVerdict rejection = was.tls().egress();
        View.Part refused = rejection == null ? null : was.view().part(rejection.rule());
        View.Part allowing = is.view().part(requireNonNull(is.tls().egress()).rule());
        Line old = refused != null ? refused.line() : closing(was.view(), is.view());
        Line current = allowing != null ? allowing.line() : counterpart(old, is.view());
        // A reject that has gone is one way, however many of the old allows lay behind it.
        boolean uncovered = refused != null
                && allowing != null
                && was.view().egress.stream().anyMatch(part -> part.print().equals(allowing.print()));
        return new Blame(
                new Findings.Cause(
                        old.what(),
                        uncovered
                                ? List.of(via(refused, target))
                                : List.of(
                                        current == null ? "" : current.what(),
                                        via(refused, target),
                                        via(allowing, target)),
                        target.host().isAddress() && !target.sharing().isEmpty()),
                new Authority(target.host(), target.port()) + " can now be reached",
                lines(old, current));
    }

    /** What refuses a destination that no rule names: a TrafficPolicy, one that has changed if possible, or the Pod's label. */
    static Line closing(View before, View after) {
        return before.traffic.stream()
                .filter(policy -> !before.pod.isBlocked())
                .min(Comparator.comparing(policy -> before.version.shares(policy, after.version)))
                .map(before.version::line)
                .orElseGet(() -> before.version.line(before.pod));
    }

    private static Blame ofRefusal(Slice slice, Slice other, Payload payload, Forecast then, Forecast now) {
        View after = other.view();
        Target target = slice.target();
        Decision was = requireNonNull(then.verdict()).decision();
        Decision is = requireNonNull(now.verdict()).decision();
        // No rule is named for an ambiguous path, which any rule with paths refuses.
        View.Part refused = Optional.ofNullable(slice.view().part(was.rule()))
                .or(() -> slice.parts().stream()
                        .filter(part -> part.matches().stream()
                                .anyMatch(match -> !match.paths().isEmpty()))
                        .findFirst())
                .orElseThrow();
        Line old = line(refused, payload);
        View.Part deciding = after.part(is.rule());
        View.Part skipping = SKIPS.contains(is.reason()) ? deciding : null;
        View.Part same = after.named(refused.name());
        Line current =
                skipping != null ? skipping.line() : same != null ? line(same, payload) : counterpart(old, after);
        String kind = payload.subject().isEmpty() ? null : SUBJECTS.get(was.reason());
        boolean stillJudges = same != null
                && now.known().acting().stream()
                        .anyMatch(rule -> after.part(rule.rule()).name().equals(same.name()));
        boolean minor = (BY_FORM.contains(was.reason()) && !stillJudges)
                || (SUBJECTS.containsKey(was.reason()) && kind == null)
                || !target.sharing().isEmpty()
                || !target.name().spellings().isEmpty();
        String subject = kind == null
                ? ""
                : was.reason() == Reason.RESOURCE_DENIED ? resource(now, after, payload.subject()) : payload.subject();
        return new Blame(
                new Findings.Cause(
                        refused.name(),
                        List.of(
                                was.reason(),
                                subject,
                                minor ? "" : slice.namedOtherwise(other),
                                skipping == null ? "" : skipping.name()),
                        minor),
                (kind != null
                                ? kind + payload.subject()
                                : was.reason() == Reason.BLOCK
                                        ? "a blocked call"
                                        : "a call refused as " + was.reason().code())
                        + " is now allowed on " + target.host(),
                lines(
                        old,
                        current == null && deciding != null && slice.view().named(deciding.name()) == null
                                ? deciding.line()
                                : current));
    }

    /** The pattern that lets a resource through, so that all which it covers count as one. */
    private static String resource(Forecast now, View after, String uri) {
        return now.known().guards().stream()
                .flatMap(guard ->
                        requireNonNullElse(((ToolGuard) after.part(guard).written()).resources(), List.<UriPattern>of())
                                .stream())
                .filter(pattern -> pattern.matches(uri))
                .map(UriPattern::stem)
                .findFirst()
                .orElse("");
    }

    /** The line of the tool rule that decides, or else of the part. */
    private static Line line(View.Part part, Payload payload) {
        Line whole = part.line();
        if (payload.tool() == null
                || !(part.written() instanceof Rule rule)
                || rule.actions().mcpToolPolicy() == null) {
            return whole;
        }
        return rule.actions().mcpToolPolicy().rules().stream()
                .filter(one -> one.method().equals(ParsedBody.Message.TOOLS_CALL)
                        && (one.toolNames().isEmpty() || one.toolNames().contains(payload.tool())))
                .findFirst()
                .map(one -> new Line(whole.side(), one.location(), whole.object(), whole.part()))
                .orElse(whole);
    }

    /** The same part in the other version, or else the same object. */
    static @Nullable Line counterpart(Line line, View other) {
        View.Part part = other.named(line.what());
        Manifest object = other.version.snapshot.inventory().get(line.object());
        return part != null ? part.line() : object == null ? null : other.version.line(object);
    }

    static List<Line> lines(Line one, @Nullable Line other) {
        return other == null ? List.of(one) : List.of(one, other);
    }

    /** The domain by which a part names the destination, as each is a way of its own; empty if it has none. */
    private static String via(View.@Nullable Part part, Target target) {
        return part == null
                ? ""
                : part.domains()
                        .filter(domain -> target.name().isIn(domain)
                                || target.dns().keySet().stream().anyMatch(domain::matches))
                        .map(Domain::text)
                        .findFirst()
                        .orElse("");
    }
}
