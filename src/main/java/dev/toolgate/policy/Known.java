package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.credential.CredentialPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.guard.GuardEvaluator;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.profile.MatchedRule;
import dev.toolgate.policy.state.StateView;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What is known about one message: the answers to the engine's needs, and what the engine has worked out from them.
 * Answers outlast a change of policy, and the rest does not. Immutable.
 */
public final class Known {
    public static final Known NOTHING = new Known(null, null, null, null, null);

    /** A list, newest first. */
    private record Answer(
            Need<?> need, Object value, @Nullable Answer earlier) {}

    private final @Nullable Answer answers;
    private final @Nullable CallerPolicy policy;
    private final @Nullable Routing routing;
    private final @Nullable HeadMatch head;
    private final @Nullable CredentialPlan credentials;

    private Known(
            @Nullable Answer answers,
            @Nullable CallerPolicy policy,
            @Nullable Routing routing,
            @Nullable HeadMatch head,
            @Nullable CredentialPlan credentials) {
        this.answers = answers;
        this.policy = policy;
        this.routing = routing;
        this.head = head;
        this.credentials = credentials;
    }

    /** Adds an answer, which hides any earlier one to the same need. */
    public <T> Known with(Need<T> need, T answer) {
        // The plan for credentials holds a verdict, which rests on the state.
        return new Known(
                new Answer(need, answer, answers),
                policy,
                routing,
                head,
                need instanceof Need.State ? null : credentials);
    }

    @SuppressWarnings("unchecked") // with() ties each value to the type of its need
    public <T> @Nullable T answer(Need<T> need) {
        for (Answer answer = answers; answer != null; answer = answer.earlier()) {
            if (answer.need().equals(need)) {
                return (T) answer.value();
            }
        }
        return null;
    }

    /** The needs of that kind that have an answer, newest first. */
    public <N extends Need<?>> List<N> asked(Class<N> kind) {
        List<N> needs = new ArrayList<>(0);
        for (Answer answer = answers; answer != null; answer = answer.earlier()) {
            if (kind.isInstance(answer.need())) {
                needs.add(kind.cast(answer.need()));
            }
        }
        return needs;
    }

    /** Only what holds for any message to the same destination: the lookups and the route. */
    public Known destinationOnly() {
        return new Known(
                keep(
                        answers,
                        need -> need instanceof Need.Addresses
                                || need instanceof Need.Aliases
                                || need instanceof Need.Sharing),
                policy,
                routing,
                null,
                null);
    }

    /** As {@link #destinationOnly}, but a request that has to be sent again does not repeat its callouts or its approval. */
    public Known forRetry() {
        Known kept = destinationOnly();
        for (Answer answer = answers; answer != null; answer = answer.earlier()) {
            if (answer.need() instanceof Need.Callout asked) {
                kept = kept.with(asked, (CalloutAnswer) answer.value());
            } else if (answer.need() instanceof Need.Approval asked) {
                kept = kept.with(asked, (Decision.Approval) answer.value());
            }
        }
        return kept;
    }

    /** Without the rate limits and pins, so that they are read again. */
    public Known withoutState() {
        return asked(Need.State.class).isEmpty()
                ? this
                : new Known(keep(answers, need -> !(need instanceof Need.State)), policy, routing, head, null);
    }

    /** So that marks are read again. */
    public Known withoutMarks() {
        return answer(Need.MARKS) == null
                ? this
                : new Known(keep(answers, need -> !(need instanceof Need.Marks)), policy, routing, head, credentials);
    }

    private static @Nullable Answer keep(@Nullable Answer list, Predicate<Need<?>> wanted) {
        if (list == null) {
            return null;
        }
        Answer rest = keep(list.earlier(), wanted);
        return wanted.test(list.need()) ? new Answer(list.need(), list.value(), rest) : rest;
    }

    /** The policy that the engine last judged by. */
    public @Nullable CallerPolicy policy() {
        return policy;
    }

    /** Null until the destination has been judged. */
    public @Nullable Routing routing() {
        return routing;
    }

    /** The destination's aliases, as far as they have been looked up. */
    public Set<Host> aliases() {
        if (routing instanceof Route route) {
            return route.destination().aliases();
        }
        ImmutableSet.Builder<Host> aliases = ImmutableSet.builder();
        for (Need.Addresses asked : asked(Need.Addresses.class)) {
            aliases.addAll(requireNonNull(answer(asked)).spellings());
            InetAddress address = asked.host().address();
            if (address != null && !Addresses.unwrap(address).equals(address)) {
                aliases.add(Host.of(Addresses.unwrap(address)));
            }
        }
        asked(Need.Aliases.class).forEach(asked -> aliases.addAll(requireNonNull(answer(asked))));
        return aliases.build();
    }

    /** The profiles' rules that the request matched; none until its head has been judged. */
    public List<MatchedRule> acting() {
        return head == null ? List.of() : head.enforced().chain().acting();
    }

    /** The enforced guards that judge the request; none until its head has been judged. */
    public List<CompiledToolGuard> guards() {
        GuardEvaluator matching = head == null ? null : head.enforced().guards();
        return matching == null ? List.of() : matching.guards();
    }

    /** What the judged request's server may list; null if no guard has a say. */
    public @Nullable ListPolicy lists() {
        if (head == null || policy == null) {
            return null;
        }
        return head.request().method().equals("POST")
                ? head.lists()
                : policy.lists(head.request(), aliases(), routing == null ? null : routing.address());
    }

    /**
     * Ends a message that has no verdict yet. The denial names the rules reached so far, and fires their audit
     * entries: otherwise a sandbox could keep a call out of the audit by hanging up.
     */
    public Verdict.Deny interruptedBy(Verdict.Deny cause) {
        if (credentials != null) {
            return cause.withRulesOf(credentials.verdict());
        }
        if (head == null) {
            return cause;
        }
        List<Need.Parse> parses = asked(Need.Parse.class);
        ParsedBody parsed = parses.isEmpty() ? null : answer(parses.get(parses.size() - 1));
        return cause.withRulesOf(parsed == null ? head.judgeUnread() : head.judge(parsed, parsed, StateView.EMPTY));
    }

    @Nullable
    HeadMatch head() {
        return head;
    }

    @Nullable
    CredentialPlan credentials() {
        return credentials;
    }

    @SuppressWarnings("ReferenceEquality")
    Known under(CallerPolicy current) {
        return current == policy ? this : new Known(answers, current, null, null, null);
    }

    Known withRouting(Routing found) {
        return new Known(answers, policy, found, head, credentials);
    }

    Known withHead(HeadMatch found) {
        return new Known(answers, policy, routing, found, credentials);
    }

    Known withCredentials(CredentialPlan plan) {
        return new Known(answers, policy, routing, head, plan);
    }
}
