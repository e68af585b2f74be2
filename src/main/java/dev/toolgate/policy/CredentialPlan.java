package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Lists;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.HeaderNames;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.Value;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * The credentials that a decision's rules put in. The engine does no I/O, so this takes two moves: its user fetches
 * what {@link #queries} asks for, and hands that to {@link #finish}.
 */
public final class CredentialPlan {
    private static final String SANDBOX_ID = "agents.kruise.io/sandbox-id";
    private static final LocalReply REVEALS_NOTHING = LocalReply.text(403, "toolgate: the request was refused\n");
    private static final CharMatcher CONTROL = CharMatcher.javaIsoControl();

    /** One transformation, with all worked out that needs no provider. It has a {@code token} or a {@code query}. */
    private record Injection(
            TokenTransformation action,
            Facts facts,
            List<String> headers,
            @Nullable Token token,
            @Nullable ProviderQuery query) {}

    private final Decision decision;
    private final MatchedRules trail;
    private final List<MatchedRule> steps;
    private final IdentityHashMap<MatchedRule, Injection> injections = new IdentityHashMap<>();

    private CredentialPlan(Decision decision, MatchedRules trail, List<MatchedRule> steps) {
        this.decision = decision;
        this.trail = trail;
        this.steps = steps;
        Facts.Request request = CallerContext.describe(trail.request());
        for (MatchedRule step : steps) {
            TokenTransformation action = step.credential();
            if (action != null && holds(action.when(), request)) {
                injections.put(step, prepare(action, trail.context().facts(request, step.rule()), step.rule()));
            }
        }
    }

    /** Null if the decision is final as it is. */
    public static @Nullable CredentialPlan of(Decision decision) {
        MatchedRules trail = decision.trail();
        if (trail == null) {
            return null;
        }
        List<MatchedRule> steps = trail.acting();
        return steps.stream().anyMatch(step -> step.credential() != null)
                ? new CredentialPlan(decision, trail, steps)
                : null;
    }

    public Set<ProviderQuery> queries() {
        return injections.values().stream()
                .map(Injection::query)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
    }

    public Decision finish(Function<ProviderQuery, Token> provided) {
        List<HeaderChange> changes = new ArrayList<>();
        String detail = decision.detail();
        for (MatchedRule step : steps) {
            if (step.changesHeaders()) {
                changes.addAll(step.rule().changes());
            }
            Injection injection = injections.get(step);
            String failure = injection == null ? null : inject(injection, provided, changes);
            if (failure != null && requireNonNull(injection).action().blocksOnFailure()) {
                return new Decision(
                        Result.ERROR,
                        Reason.CREDENTIAL_FAILED,
                        failure,
                        step.rule().ref(),
                        decision.mcp(),
                        REVEALS_NOTHING,
                        List.of(),
                        trail.endedBy(step),
                        null);
            }
            detail = failure == null ? detail : "went on without a credential: " + failure;
        }
        if (!decision.forwards()) {
            return decision;
        }
        Result result = changes.isEmpty() ? decision.result() : Result.MUTATED;
        return new Decision(
                result,
                decision.reason(),
                detail,
                decision.rule(),
                decision.mcp(),
                null,
                changes,
                trail,
                decision.wouldDeny());
    }

    private static boolean holds(Match.@Nullable Named when, Facts.Request request) {
        String value = when == null ? null : request.headers().get(when.name());
        return when == null || (value != null && when.value().matches(value));
    }

    private Injection prepare(TokenTransformation action, Facts facts, CompiledRule rule) {
        Function<String, Injection> failed =
                why -> new Injection(action, facts, List.of(), new Token.Missing(why), null);
        try {
            List<String> headers = Lists.transform(action.headers().of(facts), Ascii::toLowerCase);
            if (headers.isEmpty()) {
                return new Injection(action, facts, headers, new Token.Value(""), null);
            }
            if (!headers.stream().allMatch(HeaderNames::isChangeable)) {
                return failed.apply("targetHeaders chose a name that is no header, or one that the gateway manages");
            }
            if (Ascii.equalsIgnoreCase(facts.request().method(), "TRACE")) {
                return failed.apply("the reply to TRACE would show the credential to the caller");
            }
            return action.source() instanceof TokenTransformation.FromSecret from
                    ? new Injection(action, facts, headers, secret(from.secret(), rule), null)
                    : new Injection(
                            action,
                            facts,
                            headers,
                            null,
                            query((TokenTransformation.FromProvider) action.source(), facts));
        } catch (ExpressionException e) {
            return failed.apply(String.valueOf(e.getMessage()));
        }
    }

    private Token secret(Reference reference, CompiledRule rule) {
        CallerContext context = trail.context();
        Secret secret = context.read(Secret.class, reference, rule.profile().id());
        if (secret == null) {
            return new Token.Missing(reference.from(context.pod())
                    + " is missing, or in a namespace that the profile cannot read (--shared-namespace)");
        }
        String key = secret.apiKey();
        return key == null || key.isEmpty() ? new Token.Missing(secret + " has no apiKey") : new Token.Value(key);
    }

    private static ProviderQuery query(TokenTransformation.FromProvider provider, Facts facts)
            throws ExpressionException {
        Map<String, Object> metadata = new TreeMap<>();
        for (Map.Entry<String, Value<Object>> parameter : provider.parameters().entrySet()) {
            metadata.put(parameter.getKey(), parameter.getValue().of(facts));
        }
        Facts.Pod pod = facts.pod();
        return new ProviderQuery(
                provider.name(), pod.labels().getOrDefault(SANDBOX_ID, pod.namespace() + "--" + pod.name()), metadata);
    }

    /** Adds every header or none, and returns the failure if there is one. */
    private static @Nullable String inject(
            Injection injection, Function<ProviderQuery, Token> provided, List<HeaderChange> changes) {
        Token token = injection.token() != null ? injection.token() : provided.apply(requireNonNull(injection.query()));
        if (!(token instanceof Token.Value credential)) {
            return ((Token.Missing) token).why();
        }
        List<HeaderChange> own = new ArrayList<>();
        Facts facts = injection.facts();
        try {
            for (String name : injection.headers()) {
                String arrived = facts.request().headers().getOrDefault(name, "");
                String value = injection
                        .action()
                        .value()
                        .of(facts.withCredential(new Facts.Credential(credential.secret(), name, arrived)));
                if (CONTROL.matchesAnyOf(value)) {
                    return "the value for " + name + " holds a line break or another control character";
                }
                own.add(new HeaderChange(name, WireText.toBytes(value.strip())));
            }
        } catch (ExpressionException e) {
            return String.valueOf(e.getMessage());
        }
        changes.addAll(own);
        return null;
    }
}
