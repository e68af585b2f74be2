package dev.toolgate.policy.credential;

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
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ChainMatch;
import dev.toolgate.policy.profile.CompiledRule;
import dev.toolgate.policy.profile.MatchedRule;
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

/** The credentials that an allowed request's rules put in, worked out as far as they can be without the provider. */
public final class CredentialPlan {
    private static final String SANDBOX_ID = "agents.kruise.io/sandbox-id";
    private static final Denial REVEALS_NOTHING = new Denial.Notice(403, "the request was refused");
    private static final CharMatcher CONTROL = CharMatcher.javaIsoControl();

    /** One transformation, with all worked out that needs no provider. It has a {@code token} or a {@code query}. */
    private record Injection(
            TokenTransformation action,
            Facts facts,
            List<String> headers,
            @Nullable Token token,
            @Nullable ProviderQuery query) {}

    private final Verdict.Allow allow;
    private final ChainMatch chain;
    private final CallerContext context;
    private final Map<MatchedRule, Injection> injections;

    public CredentialPlan(Verdict.Allow allow, ChainMatch chain, CallerContext context, Request request) {
        this(allow, chain, chain.acting(), context, request);
    }

    private CredentialPlan(
            Verdict.Allow allow, ChainMatch chain, List<MatchedRule> rules, CallerContext context, Request request) {
        this.allow = allow;
        this.chain = chain;
        this.context = context;
        Facts.Request described = CallerContext.describe(request);
        Map<MatchedRule, Injection> prepared = new IdentityHashMap<>();
        for (MatchedRule matched : rules) {
            TokenTransformation action = matched.credential();
            if (action != null && holds(action.when(), described)) {
                prepared.put(matched, prepare(action, matched.rule().facts(context, described), matched.rule()));
            }
        }
        injections = prepared;
    }

    public static boolean isNeededFor(ChainMatch chain) {
        for (MatchedRule matched : chain.acting()) {
            if (matched.credential() != null) {
                return true;
            }
        }
        return false;
    }

    /** A Secret that fails ends the chain before a later rule denies. The provider is never asked about a denied call. */
    public static Verdict.Deny firstFailure(
            Verdict.Deny deny, ChainMatch chain, CallerContext context, Request request) {
        List<MatchedRule> earlier = chain.before(deny.decision().rule()).stream()
                .filter(matched -> matched.credential() != null
                        && matched.credential().source() instanceof TokenTransformation.FromSecret)
                .toList();
        return new CredentialPlan(Verdict.Allow.of(deny.decision()), chain, earlier, context, request).finish(Map.of())
                        instanceof Verdict.Deny failed
                ? failed
                : deny;
    }

    /** The verdict before any credential is put in. */
    public Verdict.Allow verdict() {
        return allow;
    }

    public Set<ProviderQuery> queries() {
        return injections.values().stream()
                .map(Injection::query)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
    }

    /** {@code provided} answers each of the {@link #queries}. */
    public Verdict finish(Map<ProviderQuery, Token> provided) {
        List<HeaderChange> changes = new ArrayList<>();
        Decision decision = allow.decision();
        for (MatchedRule matched : chain.acting()) {
            if (matched.changesHeaders()) {
                changes.addAll(matched.rule().changes());
            }
            Injection injection = injections.get(matched);
            String failure = injection == null ? null : inject(injection, provided, changes);
            if (failure != null && requireNonNull(injection).action().blocksOnFailure()) {
                Decision failed = Decision.of(Result.ERROR, Reason.CREDENTIAL_FAILED, failure)
                        .withCall(decision.mcp());
                return chain.endedBy(matched, new Verdict.Deny(failed, List.of(), REVEALS_NOTHING));
            }
            decision = failure == null ? decision : decision.withDetail("went on without a credential: " + failure);
        }
        return allow.withDecision(decision).withChanges(changes);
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
            Injection injection, Map<ProviderQuery, Token> provided, List<HeaderChange> changes) {
        Token token = injection.token() != null ? injection.token() : requireNonNull(provided.get(injection.query()));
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
