package dev.toolgate.analysis.diff;

import com.google.common.base.Ascii;
import com.google.common.collect.Lists;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.Value;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.profile.MatchedRule;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What an allowed call is still subject to, and what it is given: all that the {@link Model} leaves out. */
final class Terms {
    enum Kind {
        REQUIRE,
        APPROVAL,
        RATE_LIMIT,
        PIN,
        SECRET_IN_REQUEST,
        SECRET_IN_REPLY,
        HIDING,
        /** A credential that some calls, or all, cause to fail. */
        CREDENTIAL_CHECK,
        /** That a call is refused while a credential cannot be had. It is not missed once the credential is gone too. */
        FAIL_STRATEGY,
        CREDENTIAL,
        /** How a credential is put in. */
        CREDENTIAL_FORM,
        /** A callout, a template or the like, of which nothing is known but whether it is the same. */
        OPAQUE,
        MARK;

        /** Whether a call can be looser without it. */
        boolean restricts() {
            return this != CREDENTIAL && this != CREDENTIAL_FORM;
        }

        /** Whether a call can be looser with it. */
        boolean grants() {
            return !restricts() || this == OPAQUE || this == MARK;
        }
    }

    /** {@code name} says what it is, and never holds a credential. */
    record Term(Kind kind, Object value, String name, View.Part part, Line line) {}

    /** A credential's action, and what later rules could put in its place. */
    private record Form(String action, Set<String> overriddenBy) {}

    /** The value of an approval with no {@code when}. */
    private static final String ALWAYS = "";

    /** A header that may carry a credential, or tell the server how to read the request. */
    private static final Pattern SENSITIVE =
            Pattern.compile("auth|cookie|key|token|secret|passw|credential|session|^mcp-|^content-|override");

    /** A template that only puts in fields cannot fail. */
    private static final Pattern MAY_FAIL = Pattern.compile("cel: |Inputs|\\{\\{(?!-?\\s*[.\\w]+\\s*-?}})");

    /** A template can also pass on all that it sees, as a bare dot or dollar. */
    private static final String EVERYTHING = "[\\s{(|=][.$][\\s})|]";

    private static final Pattern READS_POD = Pattern.compile("(?i)pod|FromProvider|" + EVERYTHING);
    private static final Pattern READS_INPUTS = Pattern.compile("(?i)inputs|" + EVERYTHING);
    private static final Pattern READS_NAMES = Pattern.compile("(?i)profile|rule|" + EVERYTHING);

    private final View view;
    private final List<Term> terms = new ArrayList<>();

    Terms(View view, Forecast forecast, Payload payload) {
        this.view = view;
        List<MatchedRule> acting = forecast.known().acting();
        StringBuilder callouts = new StringBuilder();
        for (int i = 0; i < acting.size(); i++) {
            View.Part part = view.part(acting.get(i).rule());
            Actions actions = ((Rule) part.written()).actions();
            if (actions.callout() != null) {
                // A provider is told the rule's name, and sees what the earlier ones did.
                String callout = Fingerprint.of(actions.callout());
                callouts.append(part.name()).append(callout).append(view.podFacts(callout));
                add(
                        Kind.OPAQUE,
                        callouts.toString(),
                        "the callout to " + actions.callout().provider(),
                        part);
            }
            if (acting.get(i).changesHeaders()) {
                headers(actions, part);
            }
            if (actions.token() != null && acting.get(i).strength() == MatchStrength.AS_SENT) {
                credential(actions.token(), part, acting.subList(i + 1, acting.size()));
            }
        }
        forecast.known().guards().forEach(guard -> guard(view.part(guard), payload));
    }

    List<Term> all(Kind kind) {
        return terms.stream().filter(term -> term.kind() == kind).toList();
    }

    /** Those of the old terms that the new do not keep up, and those of the new that give more. */
    static List<Term> loosened(Terms before, Terms after, Budget budget) {
        return Stream.concat(
                        before.terms.stream().filter(term -> term.kind().restricts() && !after.covers(term, budget)),
                        after.terms.stream().filter(term -> term.kind().grants() && !before.covers(term, budget)))
                .toList();
    }

    private boolean covers(Term term, Budget budget) {
        List<Object> values = all(term.kind()).stream().map(Term::value).toList();
        return values.contains(term.value())
                || switch (term.kind()) {
                    case FAIL_STRATEGY ->
                        all(Kind.CREDENTIAL).stream()
                                .noneMatch(credential -> credential.value().equals(term.value()));
                    case APPROVAL -> values.contains(ALWAYS);
                    case SECRET_IN_REPLY -> values.contains(ToolGuard.Secrets.Action.DENY);
                    case RATE_LIMIT ->
                        keepsWithin(
                                values.stream()
                                        .map(ToolGuard.RateLimit.class::cast)
                                        .toList(),
                                (ToolGuard.RateLimit) term.value(),
                                budget);
                    case CREDENTIAL_FORM ->
                        values.stream()
                                .map(Form.class::cast)
                                .anyMatch(was -> term.value() instanceof Form is
                                        && was.action().equals(is.action())
                                        && is.overriddenBy().containsAll(was.overriddenBy()));
                    default -> false;
                };
    }

    /** Whether a caller who calls as early as the limits allow never passes {@code bound}. */
    static boolean keepsWithin(List<ToolGuard.RateLimit> limits, ToolGuard.RateLimit bound, Budget budget) {
        budget.spendSteps(bound.calls() / 50);
        long[] earliest = new long[bound.calls() + 1];
        for (int call = 0; call < earliest.length; call++) {
            for (ToolGuard.RateLimit limit : limits) {
                if (call >= limit.calls()) {
                    earliest[call] = Math.max(
                            earliest[call],
                            earliest[call - limit.calls()] + limit.per().toMillis());
                }
            }
        }
        return earliest[bound.calls()] >= bound.per().toMillis();
    }

    private void headers(Actions actions, View.Part part) {
        for (Actions.Header header : actions.setHeaders()) {
            if (header.template() != null && header.value().contains("{{")) {
                add(
                        Kind.OPAQUE,
                        header.name() + inContext(Fingerprint.of(header.value()), part),
                        "the template for the header " + header.name(),
                        part);
            } else if (SENSITIVE.matcher(header.name()).find()) {
                add(
                        Kind.OPAQUE,
                        List.of(header.name(), header.value()),
                        "the value of the header " + header.name(),
                        part);
            }
        }
        actions.removeHeaders().stream()
                .filter(name -> SENSITIVE.matcher(name).find())
                .forEach(name -> add(Kind.OPAQUE, List.of(name), "the removal of the header " + name, part));
    }

    private void credential(TokenTransformation token, View.Part part, List<MatchedRule> later) {
        String written = Fingerprint.of(List.of(token.source(), token.type()));
        String action = inContext(written, part);
        String name;
        boolean usable = true;
        if (token.source() instanceof TokenTransformation.FromSecret from) {
            CallerContext caller =
                    new CallerContext(view.pod, SimulatedCaller.NOWHERE, view.real.inventory(), view.real.options());
            Secret secret =
                    caller.read(Secret.class, from.secret(), part.policy().id());
            usable = secret != null && secret.missing(token.secretKeys()).isEmpty();
            name = from.secret().from(view.pod).toString();
        } else {
            name = "the provider's credential " + ((TokenTransformation.FromProvider) token.source()).name();
        }
        if (token.answersLocally()) {
            add(Kind.OPAQUE, action, "the OAuth endpoint for " + name, part);
            return;
        }
        if (token.blocksOnFailure()
                && (!usable
                        || !(token.type() instanceof TokenTransformation.ApiKey)
                        || MAY_FAIL.matcher(written).find())) {
            add(Kind.CREDENTIAL_CHECK, List.of(action, usable), "the tokenTransformation with " + name, part);
        }
        if (usable) {
            add(Kind.CREDENTIAL, name, name, part);
            if (token.blocksOnFailure()) {
                add(Kind.FAIL_STRATEGY, name, "failStrategy: Block for " + name, part);
            }
            Set<String> overriding = later.stream()
                    .flatMap(rule ->
                            overrides(token, ((Rule) view.part(rule.rule()).written()).actions(), rule))
                    .collect(Collectors.toSet());
            add(Kind.CREDENTIAL_FORM, new Form(action, overriding), "the tokenTransformation with " + name, part);
        }
    }

    /** The actions of a later rule that may replace the credential. */
    private static Stream<String> overrides(TokenTransformation token, Actions later, MatchedRule matched) {
        Predicate<String> mayBeTarget =
                header -> targets(token).map(names -> names.contains(header)).orElse(true);
        TokenTransformation next = matched.strength() == MatchStrength.AS_SENT ? later.token() : null;
        return Stream.concat(
                Stream.concat(later.setHeaders().stream().map(Actions.Header::name), later.removeHeaders().stream())
                        .filter(header -> matched.changesHeaders() && mayBeTarget.test(header)),
                Stream.ofNullable(next)
                        .filter(other -> targets(other)
                                .map(names -> names.stream().anyMatch(mayBeTarget))
                                .orElse(true))
                        .map(Fingerprint::of));
    }

    /** The headers that it sets; empty if that turns on the request. */
    private static Optional<List<String>> targets(TokenTransformation token) {
        return token.type() instanceof TokenTransformation.ApiKey key
                        && key.headers() instanceof Value.Written<List<String>> written
                        && written.value() instanceof Value.Constant<List<String>> names
                ? Optional.of(Lists.transform(names.value(), Ascii::toLowerCase))
                : Optional.empty();
    }

    /** A profile's expressions, with what they can read besides the request. */
    private String inContext(String expressions, View.Part part) {
        return expressions
                + (READS_POD.matcher(expressions).find() ? view.podFacts(expressions) : "")
                + (READS_INPUTS.matcher(expressions).find() ? view.version.inputs((SecurityProfile) part.policy()) : "")
                + (READS_NAMES.matcher(expressions).find() ? part.name() : "");
    }

    private void guard(View.Part part, Payload payload) {
        ToolGuard guard = (ToolGuard) part.written();
        String tool = payload.tool();
        ToolGuard.Secrets secrets = guard.secrets();
        if (secrets.inReplies() != ToolGuard.Secrets.Action.ALLOW && !secrets.exempt(tool)) {
            add(Kind.SECRET_IN_REPLY, secrets.inReplies(), "secrets.inReplies", part);
        }
        if (payload.isEmpty()) {
            return;
        }
        if (secrets.inRequests() == ToolGuard.Secrets.Action.DENY && !secrets.exempt(tool)) {
            add(Kind.SECRET_IN_REQUEST, "", "secrets.inRequests", part);
        }
        if (guard.hideDeniedTools() && payload.equals(Payload.LIST)) {
            add(Kind.HIDING, "", "hideDeniedTools", part);
        }
        guard.require()
                .forEach(one ->
                        add(Kind.REQUIRE, "body " + expression(one.rule()), "the expression " + one.rule(), part));
        for (ToolGuard.Tool entry : guard.tools()) {
            if (tool == null || !entry.covers(tool)) {
                continue;
            }
            Line line = new Line(view.version.side, entry.location(), guard.id(), entry.label());
            entry.require()
                    .forEach(one -> terms.add(new Term(
                            Kind.REQUIRE,
                            "args " + expression(one.rule()),
                            "the expression " + one.rule(),
                            part,
                            line)));
            entry.marks().forEach(mark -> terms.add(new Term(Kind.MARK, mark, "the mark " + mark, part, line)));
            if (entry.approval() != null) {
                ArgumentRule when = entry.approval().when();
                terms.add(new Term(
                        Kind.APPROVAL,
                        when == null ? ALWAYS : expression(when),
                        when == null ? "a person's approval" : "the approval when " + when,
                        part,
                        line));
            }
            if (entry.rateLimit() != null) {
                terms.add(new Term(
                        Kind.RATE_LIMIT,
                        entry.rateLimit(),
                        "the limit of %d calls in %d seconds"
                                .formatted(
                                        entry.rateLimit().calls(),
                                        entry.rateLimit().per().toSeconds()),
                        part,
                        line));
            }
            if (entry.pin() != null) {
                terms.add(new Term(Kind.PIN, entry.pin(), "its old pin", part, line));
            }
        }
    }

    private String expression(ArgumentRule rule) {
        return rule.toString().strip() + view.podFacts(rule.toString());
    }

    private void add(Kind kind, Object value, String name, View.Part part) {
        terms.add(new Term(kind, value, name, part, part.line()));
    }
}
