package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import com.google.common.primitives.Booleans;
import dev.toolgate.analysis.Url;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.TunnelPlan;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares every class of request to one destination that the new version lets a Pod reach. */
final class Requests {
    /** One way to send one class of head. */
    private record Sent(
            String scheme, boolean asUrl, Heads.Head head, Url url, List<Map.Entry<String, String>> switches) {}

    private final Search search;
    private final Counts counts;
    private final Slice was;
    private final Slice is;
    private final Target target;
    private final Budget budget;
    private final List<View.Part> parts;
    private final List<Payload> payloads;

    Requests(Search search, Counts counts, Slice was, Slice is) {
        this.search = search;
        this.counts = counts;
        this.was = was;
        this.is = is;
        target = is.target();
        budget = search.budget;
        parts = ImmutableList.copyOf(Iterables.concat(was.parts(), is.parts()));
        payloads = Payload.classes(parts);
    }

    void compare() {
        if (search.packets == null) {
            http();
            passthrough();
        }
        if (!target.host().isStdio()) {
            otherBytes();
        }
    }

    private void http() {
        boolean underGuard = was.has(Traits::passesOddVersions);
        boolean gives = is.has(Traits::edits)
                || is.parts().stream()
                        .anyMatch(part -> part.written() instanceof ToolGuard guard && guard.keepsState());
        // One rule refuses, perhaps only under a guard; one may let the call past; one may give it something.
        int together = 1 + Booleans.countTrue(underGuard, is.has(Traits::skipsOthers), gives);
        List<Heads.Head> heads = Heads.of(
                parts.stream()
                        .flatMap(part -> part.matches().stream())
                        .distinct()
                        .toList(),
                together,
                underGuard,
                budget);
        boolean relayed = !parts.isEmpty() && (Call.isRelayed(was.tls()) || Call.isRelayed(is.tls()));
        List<String> schemes =
                target.port() == Urls.usualPort("http") ? List.of("http", "https") : List.of("https", "http");
        List<Sent> all = new ArrayList<>();
        schemes.forEach(scheme -> heads.forEach(head -> all.add(sent(scheme, false, head))));
        if (relayed) {
            heads.forEach(head -> all.add(sent("https", true, head)));
        }
        Set<List<Object>> tried = new HashSet<>();
        for (Sent sent : all) {
            List<Object> then = fate(was, sent);
            List<Object> now = fate(is, sent);
            // A head that meets the same rules as an earlier one is worth trying only for a better example.
            if (!then.equals(now)
                    && tried.add(List.of(
                            then,
                            now,
                            sent.head().patterns().collect(Collectors.toSet()),
                            sent.head().examples().isEmpty()))) {
                payloads.forEach(payload -> compare(sent, payload));
            }
        }
    }

    /** Inspected TLS must carry HTTP, and only for the tunnel's host, even where no rule refuses a request. */
    private void passthrough() {
        if (was.tls().plan() instanceof TunnelPlan.Inspect && Call.reason(is.tls()) == Reason.TLS_PASSTHROUGH) {
            View.Part rule = requireNonNull(
                    is.view().part(requireNonNull(is.tls().verdict()).decision().rule()));
            Optional<View.Part> inspecting = was.parts().stream().findFirst();
            search.report(
                    new Findings.Cause(
                            inspecting.orElse(rule).name(),
                            List.of(rule.name(), was.namedOtherwise(is)),
                            inspecting.isPresent()),
                    () -> finding(
                            "TLS to " + target.host() + " is no longer inspected",
                            replay(Payload.NONE, null).passthrough(budget),
                            Blame.lines(
                                    rule.line(), inspecting.map(View.Part::line).orElse(null)),
                            "the Pods and Services in the files"));
        }
    }

    private void otherBytes() {
        Call tunnel = Call.bare(target, "tcp");
        Forecast now = is.run(tunnel, budget);
        Forecast then = was.run(tunnel, budget);
        if (Call.openness(now) > Call.openness(then)) {
            Blame blame = Blame.of(was, is, Payload.NONE, then, now);
            Packets packets = search.packets;
            search.report(
                    blame.cause(),
                    () -> packets != null
                            ? new Finding(packets.describe(target), null, blame.lines())
                            : finding(
                                    blame.summary(),
                                    replay(Payload.NONE, null).first(Stream.of(tunnel), budget),
                                    blame.lines(),
                                    "the Pods and Services in the files"));
        }
    }

    private Sent sent(String scheme, boolean asUrl, Heads.Head head) {
        String path = head.paths() == null
                ? Paths.AMBIGUOUS
                : head.paths().entrySet().stream()
                        .map(met -> search.model.pathPiece(met.getKey(), met.getValue()))
                        .collect(Collectors.joining("", "/", ""));
        return new Sent(
                scheme,
                asUrl,
                head,
                Call.url(target, scheme, path),
                head.fields().stream().map(search.model::header).toList());
    }

    /** All that the verdicts on a head's bodies turn on. */
    private List<Object> fate(Slice slice, Sent sent) {
        Forecast forecast = run(slice, sent, Payload.NONE);
        Decision decision = requireNonNull(forecast.verdict()).decision();
        View view = slice.view();
        return List.of(
                decision.reason(),
                forecast.known().acting().stream()
                        .map(rule -> List.of(view.part(rule.rule()).print(), rule.strength()))
                        .toList(),
                forecast.known().guards().stream()
                        .map(guard -> view.part(guard).print())
                        .toList(),
                // The rule that ends the chain changes only whom to blame.
                Optional.ofNullable(decision.rule()));
    }

    private void compare(Sent sent, Payload payload) {
        Forecast now = run(is, sent, payload);
        if (!passes(now)) {
            return;
        }
        Forecast then = run(was, sent, payload);
        Terms newTerms = new Terms(is.view(), now, payload);
        if (Call.openness(now) > Call.openness(then)) {
            Blame blame = Blame.of(was, is, payload, then, now);
            search.report(
                    blame.cause(),
                    () -> finding(blame.summary(), example(sent, payload, null), blame.lines(), obstacles(newTerms)));
            return;
        }
        Terms oldTerms = new Terms(was.view(), then, payload);
        // If the old version refuses it, the gateway now answers it for an OAuth endpoint.
        List<Terms.Term> loosened =
                passes(then) ? Terms.loosened(oldTerms, newTerms, budget) : newTerms.all(Terms.Kind.OPAQUE);
        boolean newCredential = loosened.stream().anyMatch(term -> term.kind() == Terms.Kind.CREDENTIAL);
        for (Terms.Term term : loosened) {
            if (term.kind() == Terms.Kind.MARK) {
                search.markDiffers(term);
            } else if (term.kind() != Terms.Kind.CREDENTIAL_FORM || !newCredential) {
                report(term, sent, payload, oldTerms, newTerms);
            }
        }
        List<Terms.Term> limits = newTerms.all(Terms.Kind.RATE_LIMIT);
        for (Terms.Term limit : passes(then) ? oldTerms.all(Terms.Kind.RATE_LIMIT) : List.<Terms.Term>of()) {
            if (!loosened.contains(limit) && !counts.staysWhole(limit, limits, requireNonNull(payload.tool()))) {
                search.findings.add(Finding.doubt(
                        limit.name() + " counted calls together that now have separate counts", limit.line()));
            }
        }
    }

    private void report(Terms.Term term, Sent sent, Payload payload, Terms oldTerms, Terms newTerms) {
        Line line = term.line();
        boolean lost = line.side() == Line.Side.OLD;
        boolean credential = term.kind() == Terms.Kind.CREDENTIAL;
        boolean perTool = term.part().written() instanceof ToolGuard guard
                && guard.tools().stream()
                        .anyMatch(entry -> entry.label().equals(line.part())
                                && !entry.names().isEmpty());
        Findings.Cause cause = new Findings.Cause(
                term.part().name(),
                List.of(
                        term.kind(),
                        term.name(),
                        line.part(),
                        perTool ? String.valueOf(payload.tool()) : "",
                        credential ? was.namedOtherwise(is) : ""),
                term.kind() == Terms.Kind.HIDING);
        search.report(cause, () -> {
            List<Line> lines = Blame.lines(
                    line,
                    (lost ? newTerms : oldTerms)
                            .all(term.kind()).stream()
                                    .map(Terms.Term::line)
                                    .filter(other -> other.object().equals(line.object()))
                                    .findFirst()
                                    .orElseGet(() -> Blame.counterpart(line, (lost ? is : was).view())));
            if (credential) {
                return finding(
                        term.name() + " now goes to " + target.host(),
                        example(sent, payload, term),
                        lines,
                        obstacles(newTerms));
            }
            Optional<Finding.Example> example = term.kind().grants() ? Optional.empty() : example(sent, payload, term);
            String subject = payload.tool() == null ? "a call" : "the tool " + payload.tool();
            return new Finding(
                    example.isPresent()
                            ? subject + " on " + target.host() + " is no longer held to " + term.name()
                            : term.name() + " differs where calls may pass",
                    example.orElse(null),
                    lines);
        });
    }

    private static Finding finding(
            String summary, Optional<Finding.Example> example, List<Line> lines, String obstacles) {
        return new Finding(
                example.isPresent() ? summary : "whether " + summary + " turns on " + obstacles,
                example.orElse(null),
                lines);
    }

    private Optional<Finding.Example> example(Sent sent, Payload payload, Terms.@Nullable Term term) {
        // Where both usual ports are of one class, plain HTTP reads better on its own.
        boolean unusual = was.isReachable() && sent.scheme().equals("http") && target.port() == Urls.usualPort("https");
        Candidates candidates = new Candidates(sent.head(), payload, parts, term);
        return replay(payload, term)
                .first(
                        (unusual ? Stream.of(target.on(Urls.usualPort("http")), target) : Stream.of(target))
                                .flatMap(to -> candidates
                                        .to(to, sent.scheme())
                                        .map(described -> new Call(to, described, sent.asUrl()))),
                        budget);
    }

    private Replay replay(Payload payload, Terms.@Nullable Term term) {
        return new Replay(
                was.view(),
                is.view(),
                target,
                payload,
                payloads.stream().flatMap(one -> Stream.ofNullable(one.tool())).toList(),
                term);
    }

    /** What may have kept an example from being found: the patterns that differ, or else all, and the expressions. */
    private String obstacles(Terms terms) {
        Set<String> changed = Sets.symmetricDifference(patterns(was), patterns(is));
        String names = Stream.concat(
                        (changed.isEmpty() ? patterns(is) : changed).stream(),
                        Stream.of(Terms.Kind.REQUIRE, Terms.Kind.CREDENTIAL_CHECK, Terms.Kind.OPAQUE)
                                .flatMap(kind -> terms.all(kind).stream())
                                .map(Terms.Term::name))
                .distinct()
                .collect(Collectors.joining(" and "));
        return names.isEmpty() ? "conditions that no request was found to meet at once" : names;
    }

    private static Set<String> patterns(Slice slice) {
        return slice.parts().stream()
                .flatMap(part -> part.matches().stream())
                .flatMap(match -> Stream.concat(
                        match.paths().stream(), Heads.Field.of(match).stream().map(Heads.Field::condition)))
                .filter(TextMatch.Regex.class::isInstance)
                .map(pattern -> "the regex " + Paths.text(pattern))
                .collect(Collectors.toCollection(TreeSet::new));
    }

    private Forecast run(Slice slice, Sent sent, Payload payload) {
        return slice.run(
                new Call(target, payload.in(sent.url(), sent.head().method(), sent.switches(), null), sent.asUrl()),
                budget);
    }

    /** Whether the call goes on to its origin, or to the gateway where that stands in for an OAuth endpoint. */
    private static boolean passes(Forecast forecast) {
        Reason reason = Call.reason(forecast);
        return Call.openness(forecast) > 0
                || reason == Reason.OAUTH_REFUSED
                || reason == Reason.OAUTH_ANSWERED
                || reason == Reason.CREDENTIAL_FAILED;
    }
}
