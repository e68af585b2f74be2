package dev.toolgate.policy.credential;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.Functions;
import com.google.common.collect.Iterables;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.manifest.Value;
import dev.toolgate.net.Body;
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

/** What the {@code tokenTransformation}s of a request's rules do, worked out as far as it can be without the provider. */
public final class CredentialPlan {
    private static final String SANDBOX_ID = "agents.kruise.io/sandbox-id";
    private static final Denial REVEALS_NOTHING = new Denial.Notice(403, "the request was refused");

    /** One rule's step. One that is a {@link Step.Fetch} has a Secret's {@code token}, or else a {@code query}. */
    private record Planned(
            Step step, @Nullable Token token, @Nullable ProviderQuery query) {
        Planned(Step step) {
            this(step, null, null);
        }

        Step resolve(Map<ProviderQuery, Token> provided, List<HeaderChange> earlier) {
            return step instanceof Step.Fetch fetch
                    ? fetch.use().apply(token != null ? token : requireNonNull(provided.get(query)), earlier)
                    : step;
        }
    }

    private final Verdict verdict;
    private final ChainMatch chain;
    private final CallerContext context;
    private final IdentityHashMap<MatchedRule, Planned> steps = new IdentityHashMap<>();

    /** @param body any, unless the plan {@link #needsBody} */
    public CredentialPlan(Verdict verdict, ChainMatch chain, CallerContext context, Request request, Body body) {
        this.verdict = verdict;
        this.chain = chain;
        this.context = context;
        Facts.Request described = CallerContext.describe(request);
        for (MatchedRule matched : running(verdict, chain)) {
            TokenTransformation action = requireNonNull(matched.credential());
            Planned planned = plan(action, matched.rule(), request, described, body);
            steps.put(matched, planned);
            if (planned.step() instanceof Step.Answer
                    || (planned.step() instanceof Step.Fail && action.blocksOnFailure())) {
                steps.values()
                        .removeIf(earlier -> earlier.query() != null); // the call is denied, so it fetches nothing
                break;
            }
        }
    }

    public static boolean isNeededFor(ChainMatch chain) {
        for (MatchedRule matched : chain.acting()) {
            if (matched.credential() != null) {
                return true;
            }
        }
        return false;
    }

    public static boolean needsBody(Verdict verdict, ChainMatch chain, Request request) {
        if (verdict instanceof Verdict.Deny) {
            return isToBeAnswered(verdict) && OAuthBroker.needsBody(request);
        }
        for (MatchedRule matched : chain.acting()) {
            TokenTransformation action = matched.credential();
            if (action != null && action.type() instanceof TokenTransformation.AliyunSts) {
                return AliyunSts.needsBody(request);
            }
        }
        return false;
    }

    /** A chain that ends at an OAuth endpoint is a denial, until this plan puts an answer in its place. */
    private static boolean isToBeAnswered(Verdict verdict) {
        return verdict.decision().reason() == Reason.OAUTH_REFUSED;
    }

    /** A Secret that fails ends the chain before a later rule does. No key is fetched for a call that is not sent. */
    private static List<MatchedRule> running(Verdict verdict, ChainMatch chain) {
        boolean sent = verdict instanceof Verdict.Allow;
        List<MatchedRule> rules = new ArrayList<>(1);
        for (MatchedRule matched :
                sent ? chain.acting() : chain.before(verdict.decision().rule())) {
            TokenTransformation action = matched.credential();
            if (action != null && (sent || action.source() instanceof TokenTransformation.FromSecret)) {
                rules.add(matched);
            }
        }
        if (isToBeAnswered(verdict)) {
            rules.add(Iterables.getLast(chain.acting()));
        }
        return rules;
    }

    /** The verdict before any credential is used. */
    public Verdict verdict() {
        return verdict;
    }

    public Set<ProviderQuery> queries() {
        return steps.values().stream()
                .map(Planned::query)
                .filter(Objects::nonNull)
                .collect(Collectors.toSet());
    }

    /** {@code provided} answers each of the {@link #queries}. */
    public Verdict finish(Map<ProviderQuery, Token> provided) {
        List<HeaderChange> changes = new ArrayList<>();
        Decision decision = verdict.decision();
        for (MatchedRule matched : chain.acting()) {
            if (matched.changesHeaders()) {
                changes.addAll(matched.rule().changes());
            }
            Planned planned = steps.get(matched);
            Step step = planned == null ? null : planned.resolve(provided, changes);
            if (step instanceof Step.Change change) {
                changes.addAll(change.changes());
            } else if (step instanceof Step.Answer answer) {
                return endedBy(matched, answer.decision(), answer.reply());
            } else if (step instanceof Step.Fail failure) {
                if (requireNonNull(matched.credential()).blocksOnFailure()) {
                    return endedBy(
                            matched,
                            Decision.of(Result.ERROR, Reason.CREDENTIAL_FAILED, failure.why()),
                            REVEALS_NOTHING);
                }
                decision = decision.withDetail("went on without a credential: " + failure.why());
            }
        }
        return verdict instanceof Verdict.Allow allow
                ? allow.withDecision(decision).withChanges(changes)
                : verdict;
    }

    private Verdict endedBy(MatchedRule rule, Decision decision, Denial reply) {
        return chain.endedBy(
                rule, new Verdict.Deny(decision.withCall(verdict.decision().mcp()), List.of(), reply));
    }

    private Planned plan(
            TokenTransformation action, CompiledRule rule, Request request, Facts.Request described, Body body) {
        Facts facts = rule.facts(context, described);
        try {
            Step step = prepare(action.type(), facts, request, body);
            if (!(step instanceof Step.Fetch fetch)) {
                return new Planned(step);
            }
            if (Ascii.equalsIgnoreCase(request.method(), "TRACE")) {
                return failed(fetch, new Token.Missing("the reply to TRACE would show the credential to the caller"));
            }
            if (action.source() instanceof TokenTransformation.FromSecret from) {
                Token token = secret(from.secret(), action, rule);
                return token instanceof Token.Missing missing
                        ? failed(fetch, missing)
                        : new Planned(fetch, token, null);
            }
            return new Planned(fetch, null, query((TokenTransformation.FromProvider) action.source(), fetch, facts));
        } catch (ExpressionException e) {
            return new Planned(new Step.Fail(String.valueOf(e.getMessage())));
        }
    }

    private Step prepare(TokenTransformation.Type type, Facts facts, Request request, Body body)
            throws ExpressionException {
        if (type instanceof TokenTransformation.ApiKey apiKey) {
            return ApiKeyHeaders.prepare(apiKey, facts);
        }
        long maxBodyBytes = context.options().bodyLimits().maxBytes();
        return type instanceof TokenTransformation.OAuth2 oauth
                ? new OAuthBroker(oauth).prepare(request, body, maxBodyBytes)
                : AliyunSts.prepare(request, body, maxBodyBytes);
    }

    private static Planned failed(Step.Fetch fetch, Token.Missing cause) {
        return new Planned(fetch.use().apply(cause, List.of()));
    }

    private Token secret(Reference reference, TokenTransformation action, CompiledRule rule) {
        Secret secret = context.read(Secret.class, reference, rule.profile().id());
        if (secret == null) {
            return new Token.Missing(reference.from(context.pod())
                    + " is missing, or in a namespace that the profile cannot read (--shared-namespace)");
        }
        List<String> missing = secret.missing(action.secretKeys());
        if (!missing.isEmpty()) {
            return new Token.Missing(secret + " has no " + String.join(", ", missing));
        }
        Function<String, String> entries = Functions.forMap(secret.entries());
        return action.type() instanceof TokenTransformation.AliyunSts
                ? Token.Sts.of(entries)
                : new Token.Value(entries.apply(Secret.API_KEY));
    }

    private static ProviderQuery query(TokenTransformation.FromProvider provider, Step.Fetch fetch, Facts facts)
            throws ExpressionException {
        Map<String, Object> fields = new TreeMap<>(fetch.fields());
        for (Map.Entry<String, Value<Object>> parameter : provider.parameters().entrySet()) {
            fields.put(parameter.getKey(), parameter.getValue().of(facts));
        }
        Facts.Pod pod = facts.pod();
        return new ProviderQuery(
                fetch.kind(),
                provider.name(),
                pod.labels().getOrDefault(SANDBOX_ID, pod.namespace() + "--" + pod.name()),
                fields);
    }
}
