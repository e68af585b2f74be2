package dev.toolgate.proxy;

import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Body;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Evaluation;
import dev.toolgate.policy.Request;
import dev.toolgate.policy.TunnelPlan;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.LocalReply;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.proxy.origin.Route;
import dev.toolgate.proxy.wire.Futures;
import dev.toolgate.proxy.wire.RejectedException;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.QueryStringDecoder;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * The gateway's side of {@code toolgate doctor}: tells a caller who it is taken for, and what would become of its POST
 * to {@code ?url=}. It dials nothing, and names no other caller, profile or rule.
 */
public final class DoctorEndpoint {
    /** RFC 6761 keeps {@code .invalid} out of DNS, so this hides no real server. */
    public static final String HOST = "toolgate.invalid";

    private final ObjectNode facts = JsonMapper.shared().createObjectNode();
    private final CallerPolicy policy;

    private DoctorEndpoint(ClientConnection caller, CallerPolicy policy) {
        this.policy = policy;
        facts.put("source", Addresses.text(caller.address()));
        Pod pod = policy.pod();
        if (pod != null) {
            facts.put("namespace", pod.namespace()).put("pod", pod.name());
            facts.putPOJO("labels", new TreeMap<>(pod.labels()));
        }
    }

    static boolean isAskedFor(Request request) {
        return request.authority().host().text().equals(HOST);
    }

    static Future<Decision> answer(PendingRequest call, CallerPolicy policy) {
        ClientConnection caller = call.caller();
        DoctorEndpoint checkup = new DoctorEndpoint(caller, policy);
        Promise<Decision> answer = caller.loop().executor().newPromise();
        try {
            Request post = subject(call.head());
            if (post == null) {
                return answer.setSuccess(checkup.decision(null));
            }
            String detail = "asked about " + post.authority();
            // The route gets a trace of its own, as its address is not where this request went.
            Futures.then(
                    caller.loop()
                            .router()
                            .route(policy, post.authority(), new DecisionRecorder(caller, DecisionRecord.Kind.REQUEST)),
                    route -> answer.setSuccess(checkup.routed(post, route).decision(detail)),
                    refusal -> answer.setSuccess(
                            checkup.refused(refusal.decision()).decision(detail)));
        } catch (RejectedException refusal) {
            answer.setFailure(refusal);
        }
        return answer;
    }

    /** The POST that is asked about, with the headers of the question. */
    private static @Nullable Request subject(HttpRequest head) throws RejectedException {
        List<String> urls;
        try {
            urls = new QueryStringDecoder(head.uri()).parameters().get("url");
        } catch (IllegalArgumentException e) {
            throw RejectedException.badRequest("the query has a malformed % escape");
        }
        return urls == null
                ? null
                : Requests.proxied(new DefaultHttpRequest(
                        head.protocolVersion(),
                        HttpMethod.POST,
                        urls.get(0),
                        head.headers().copy()));
    }

    private DoctorEndpoint routed(Request post, Route route) {
        facts.putPOJO(
                "addresses", route.addresses().stream().map(Addresses::text).toList());
        TunnelPlan plan = post.scheme().equals("https") ? policy.forTls(route.destination()) : new TunnelPlan.Inspect();
        if (plan instanceof TunnelPlan.Close close) {
            return refused(close.decision());
        }
        boolean inspected = plan instanceof TunnelPlan.Inspect;
        Evaluation evaluation = policy.match(post, route.destination().aliases());
        facts.put("inspected", inspected).put("toolPolicy", inspected && evaluation.needsBody());
        Decision decision = evaluation.decide(Body.EMPTY);
        return inspected && !decision.forwards() ? refused(decision) : this;
    }

    private DoctorEndpoint refused(Decision refusal) {
        facts.put("result", refusal.result().code())
                .put("reason", refusal.reason().code());
        return this;
    }

    private Decision decision(@Nullable String detail) {
        LocalReply answer = LocalReply.json(200, JsonMapper.shared().writeValueAsString(facts));
        return new Decision(Result.ANSWERED, Reason.CHECKUP, detail, null, null, answer, List.of());
    }
}
