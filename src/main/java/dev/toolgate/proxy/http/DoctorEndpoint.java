package dev.toolgate.proxy.http;

import dev.toolgate.enforce.Forecast;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.manifest.Pod;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Body;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.proxy.client.ClientConnection;
import dev.toolgate.proxy.client.NodeHooks;
import io.netty.handler.codec.http.DefaultHttpRequest;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.util.List;
import java.util.TreeMap;
import java.util.function.BiConsumer;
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

    /** On a node, answers with the caller's uid and the CAs that it is to trust. */
    public static final String HOLD_PATH = "/hold";

    private final ObjectNode facts = JsonMapper.shared().createObjectNode();

    private DoctorEndpoint(ClientConnection caller) {
        facts.put("source", Addresses.text(caller.address()));
        Pod pod = caller.policy().pod();
        if (pod != null) {
            facts.put("namespace", pod.namespace()).put("pod", pod.name());
            facts.putPOJO("labels", new TreeMap<>(pod.labels()));
        }
    }

    static boolean isAskedFor(Request request) {
        return request.authority().host().text().equals(HOST);
    }

    static void answer(PendingRequest call, BiConsumer<LocalReply, Decision> answer) throws RejectedException {
        ClientConnection caller = call.caller();
        NodeHooks node = caller.loop().settings().node();
        Pod pod = caller.policy().pod();
        if (node != null && pod != null && call.head().uri().equals(HOLD_PATH)) {
            answer.accept(
                    LocalReply.text(200, pod.uid() + "\n" + node.authorities().get()),
                    Decision.of(Result.ANSWERED, Reason.CHECKUP, "the Pod is held"));
            return;
        }
        DoctorEndpoint doctor = new DoctorEndpoint(caller);
        Request post = subject(call.head());
        if (post == null) {
            answer.accept(doctor.reply(), Decision.of(Result.ANSWERED, Reason.CHECKUP, null));
            return;
        }
        caller.enforcer()
                .forecast(caller, post.authority(), post.scheme().equals("https"), post, Body.EMPTY, forecast -> {
                    doctor.add(forecast);
                    answer.accept(
                            doctor.reply(),
                            Decision.of(Result.ANSWERED, Reason.CHECKUP, "asked about " + post.authority()));
                });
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
                : Requests.proxied(
                        new DefaultHttpRequest(
                                head.protocolVersion(),
                                HttpMethod.POST,
                                urls.get(0),
                                head.headers().copy()),
                        false);
    }

    private void add(Forecast forecast) {
        if (forecast.known().routing() instanceof Route route) {
            facts.putPOJO(
                    "addresses", route.addresses().stream().map(Addresses::text).toList());
            if (!(forecast.plan() instanceof Verdict.Deny)) {
                facts.put("inspected", forecast.rulesRan()).put("toolPolicy", forecast.needed(Need.Parse.class));
            }
        }
        if (forecast.verdict() instanceof Verdict.Deny denial) {
            facts.put("result", denial.decision().result().code())
                    .put("reason", denial.decision().reason().code());
        }
    }

    private LocalReply reply() {
        return LocalReply.json(200, JsonMapper.shared().writeValueAsString(facts));
    }
}
