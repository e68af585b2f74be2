package dev.toolgate.policy;

import static java.util.Objects.requireNonNull;

import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.net.Body;
import dev.toolgate.policy.credential.CredentialPlan;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.ReplyMode;
import dev.toolgate.policy.decision.ReplyPlan;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.GuardEvaluator;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.input.Destination;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.profile.ChainMatch;
import java.util.Map;
import java.util.Optional;

/**
 * The order of the checks, written once: the caller and its marks, the destination, the tunnel, the head, the body, the state, the
 * callouts, a person's approval, and last the credentials. It is a pure function. Where it lacks something it says
 * what, and is asked again.
 */
public final class Engine {
    private Engine() {}

    /** {@code given} must be about this message, or only about its destination. */
    public static Progress evaluate(CallerPolicy policy, Message message, Known given) {
        Known known = given.under(policy);
        if (message instanceof Message.Reply
                || !policy.readsMarks(message.authority().host())) {
            return check(policy, message, known);
        }
        Boolean current = known.answer(Need.MARKS);
        if (current == null) {
            return new Progress.Needs(Need.MARKS, known);
        }
        Progress progress =
                current ? check(policy, message, known) : new Progress.Done(GuardEvaluator.STATE_FAILED, known);
        return progress instanceof Progress.Done done && done.verdict() instanceof Verdict.Deny deny
                ? new Progress.Done(
                        MarkReaders.explained(deny, requireNonNull(policy.pod()).marks()), done.known())
                : progress;
    }

    private static Progress check(CallerPolicy policy, Message message, Known given) {
        Known known = given;
        if (message instanceof Message.Lookup lookup) {
            return new Progress.Done(policy.forLookup(lookup.name()), known);
        }
        if (message instanceof Message.Reply reply) {
            return CalloutRun.ofReply(reply, known);
        }
        Routing routing = known.routing();
        if (routing == null) {
            routing = Router.refusal(policy, message.authority()).orElse(null);
            if (routing == null) {
                if (message instanceof Message.Connect) {
                    return new Progress.Inspect(known);
                }
                Optional<Need<?>> lookup = Router.lookup(policy, message.authority(), known);
                if (lookup.isPresent()) {
                    return new Progress.Needs(lookup.get(), known);
                }
                routing = Router.route(policy, message.authority(), known);
            }
            known = known.withRouting(routing);
        }
        if (routing instanceof Routing.Unreachable unreachable) {
            return new Progress.Done(unreachable.denial(), known);
        }
        Destination destination = ((Route) routing).destination();
        if (message instanceof Message.Http http) {
            return request(policy, http, destination, known);
        }
        if (message instanceof Message.Streaming streaming) {
            return streaming(policy, streaming, destination, known);
        }
        if (message instanceof Message.Tunnel tunnel
                && (tunnel.tls() ? policy.forTls(destination) : policy.forOpaque(destination))
                        instanceof Verdict verdict) {
            return new Progress.Done(verdict, known);
        }
        return new Progress.Inspect(known);
    }

    private static Progress request(CallerPolicy policy, Message.Http http, Destination destination, Known given) {
        Known known = given;
        HeadMatch head = known.head();
        if (head == null) {
            // An https URL has the gateway open the TLS, which must not get round a rule that denies TLS.
            if (!http.inTunnel()
                    && http.request().scheme().equals("https")
                    && policy.forTls(destination) instanceof Verdict.Deny denied) {
                return new Progress.Done(denied, known);
            }
            head = policy.match(http.request(), destination);
            known = known.withHead(head);
        }
        CredentialPlan plan = known.credentials();
        return plan == null ? body(policy, head, destination, known) : credentials(plan, known);
    }

    private static Progress body(CallerPolicy policy, HeadMatch head, Destination destination, Known known) {
        BodyCheck arrived = BodyCheck.of(head, null, known);
        Step step = head.enforced().chain().callsOut()
                ? new RequestCallouts(policy, destination, arrived, known).judge()
                : arrived.judge(known);
        step = ApprovalCheck.after(step, policy, head.request(), known);
        if (!(step instanceof Step.Judged judged)) {
            return new Progress.Needs(((Step.Lacks) step).need(), known);
        }
        ParsedBody parsed = judged.parsed();
        Verdict verdict = judged.verdict();
        if (verdict instanceof Verdict.Allow allow) {
            verdict = allow.withReply(replyPlan(replyMode(policy, head.request(), destination, known), parsed));
        }
        ChainMatch chain = judged.chain();
        if (!CredentialPlan.isNeededFor(chain)) {
            return new Progress.Done(verdict, known);
        }
        Body body = Body.EMPTY;
        if (CredentialPlan.needsBody(verdict, chain, head.request())) {
            Body replaced = verdict instanceof Verdict.Allow allow && allow.amendment() != null
                    ? allow.amendment().body()
                    : null;
            body = replaced == null ? known.answer(Need.BODY) : replaced;
        }
        if (body == null) {
            return new Progress.Needs(Need.BODY, known);
        }
        CredentialPlan plan =
                new CredentialPlan(verdict, chain, requireNonNull(policy.context()), head.request(), body);
        return credentials(plan, known.withCredentials(plan));
    }

    private static ReplyPlan replyPlan(ReplyMode mode, ParsedBody parsed) {
        return mode == ReplyMode.NONE
                ? ReplyPlan.UNREAD
                : new ReplyPlan(
                        mode, parsed instanceof ParsedBody.Message call && call.method() != null ? call.id() : null);
    }

    private static Progress credentials(CredentialPlan plan, Known known) {
        Need.Credentials fetch = new Need.Credentials(plan.queries());
        Map<ProviderQuery, Token> tokens = fetch.queries().isEmpty() ? Map.of() : known.answer(fetch);
        return tokens == null ? new Progress.Needs(fetch, known) : new Progress.Done(plan.finish(tokens), known);
    }

    /** The body was judged when it was sent. What cannot be done from the middle, the client has to start again. */
    private static Progress streaming(
            CallerPolicy policy, Message.Streaming open, Destination destination, Known given) {
        HeadMatch head = policy.match(open.request(), destination);
        Known known = given.withHead(head);
        Verdict verdict = head.judgeAlone();
        if (verdict instanceof Verdict.Allow) {
            if (open.uploading() && head.judgeUnread() instanceof Verdict.Deny unread) {
                verdict = Verdict.Deny.blocked(Reason.NOT_INSPECTABLE, 403, "its body must now be judged")
                        .withRulesOf(unread);
            } else if (open.unfilteredEvents()
                    && replyMode(policy, open.request(), destination, known) == ReplyMode.FILTER) {
                verdict = Verdict.Deny.blocked(Reason.UNFILTERABLE_REPLY, 403, "its lists must now be filtered");
            }
        }
        return new Progress.Done(verdict, known);
    }

    /** A stream that the client opens for itself may turn out to carry the replies of any endpoint on its host. */
    private static ReplyMode replyMode(CallerPolicy policy, Request request, Destination destination, Known known) {
        ReplyMode ofHost = policy.replyMode(destination.host(), destination.aliases());
        if (ofHost == ReplyMode.NONE || request.opensStream()) {
            return ofHost;
        }
        ListPolicy lists = known.lists();
        return lists == null ? ReplyMode.NONE : lists.filters() ? ReplyMode.FILTER : ReplyMode.WATCH;
    }
}
