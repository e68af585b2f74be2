package dev.toolgate.policy;

import dev.toolgate.enforce.CredentialSource;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Body;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.HeaderChange;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.proxy.http.LocalReply;
import java.util.List;

/** A verdict, with the parts that tests ask about at hand, and what the engine needed for it. */
public record Judged(Verdict verdict, Known known) {
    private static final Resolution PUBLIC = new Resolution(List.of(Addresses.parse("192.0.2.1")), false);

    public static Judged of(CallerPolicy policy, Request request, Body body) {
        Known known = Known.NOTHING.with(new Need.Addresses(request.authority().host()), PUBLIC);
        while (true) {
            Progress progress = Engine.evaluate(policy, new Message.Http(request, true), known);
            known = progress.known();
            if (progress instanceof Progress.Done done) {
                return new Judged(done.verdict(), known);
            }
            Need<?> need = ((Progress.Needs) progress).need();
            if (need instanceof Need.Parse parse) {
                known = known.with(parse, parse.run());
            } else if (need instanceof Need.Credentials fetch) {
                known = known.with(
                        fetch, CredentialSource.ASSUMED.fetch(fetch.queries()).join());
            } else if (need instanceof Need.Marks marks) {
                known = known.with(marks, true);
            } else if (need instanceof Need.State state) {
                known = known.with(state, StateView.EMPTY);
            } else {
                known = known.with((Need.WholeBody) need, body);
            }
        }
    }

    public boolean neededBody() {
        return known.answer(Need.BODY) != null;
    }

    public boolean forwards() {
        return verdict instanceof Verdict.Allow;
    }

    public Decision decision() {
        return verdict.decision();
    }

    public Reason reason() {
        return decision().reason();
    }

    public RuleRef rule() {
        return decision().rule();
    }

    /** Null if the request is forwarded. */
    public LocalReply answer() {
        return verdict instanceof Verdict.Deny deny ? LocalReply.of(deny.denial()) : null;
    }

    public List<HeaderChange> changes() {
        return verdict instanceof Verdict.Allow allow ? allow.changes() : List.of();
    }
}
