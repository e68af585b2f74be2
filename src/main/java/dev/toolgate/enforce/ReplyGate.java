package dev.toolgate.enforce;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.ListFilter;
import dev.toolgate.mcp.ReplyFormat;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.mcp.UnfilterableException;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;
import dev.toolgate.net.Urls;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Route;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.GuardEvaluator;
import dev.toolgate.policy.guard.ListPolicy;
import dev.toolgate.policy.guard.SecretPolicy;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.io.IOException;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Every message in a guarded reply passes here, and is judged by the policy in force when it arrives. Messages come
 * one at a time, though not on one thread.
 */
public final class ReplyGate {
    private static final int MAX_ENDPOINT = 8192;
    /** Stands for a call that {@code exceptTools} cannot name. */
    private static final List<@Nullable String> NO_TOOL = Collections.singletonList(null);

    private static final Outcome PASS = new Outcome.Pass();

    /** What the caller gets of one message. */
    public sealed interface Outcome {
        record Pass() implements Outcome {}

        @SuppressWarnings("ArrayRecordComponent") // never compared
        record Replace(byte[] message) implements Outcome {}

        /** Neither this message nor any later one. */
        record Stop(Verdict.Deny why) implements Outcome {}
    }

    /** A message that has yet to be decoded. */
    public interface Source {
        byte[] read() throws UnfilterableException;
    }

    private final Enforcer enforcer;
    private final DecisionRecorder recorder;
    private final Caller caller;
    private final OpenCalls.Call own;
    private final CallerPolicy permittedUnder;
    private final Route route;

    private int status;
    private @Nullable Request endpoint;
    private @Nullable ListPolicy lists;
    private @Nullable CallerPolicy listsUnder;

    /** {@code lists} is what {@code policy} says of the request's own URL. */
    ReplyGate(
            Enforcer enforcer,
            DecisionRecorder recorder,
            OpenCalls.Call own,
            Route route,
            CallerPolicy policy,
            @Nullable ListPolicy lists) {
        this.route = route;
        this.enforcer = enforcer;
        this.recorder = recorder;
        this.caller = recorder.caller();
        this.own = policy.secrets() != null && isIdInUse(own) ? own.sharingItsId() : own;
        this.permittedUnder = policy;
        this.lists = lists;
        this.listsUnder = policy;
        if (own.id() != null) {
            enforcer.openCalls().add(caller.address(), this.own);
        }
    }

    /** Takes the head of the reply, and says whether its messages must pass the gate. */
    public boolean begin(int status, Headers reply) {
        this.status = status;
        if (status >= 300) {
            enforcer.openCalls().remove(caller.address(), own);
        }
        // Where no guard matches the request itself, only an event stream can carry the results of guarded calls.
        return !own.request().opensStream()
                || ownLists(caller.policy()) != null
                || ReplyFormat.namesEvents(reply.all("content-type"));
    }

    /** The request that this is the reply to. */
    public Request request() {
        return own.request();
    }

    /** Whether the request is an MCP message, and the reply a success, which is where a client expects a result. */
    public boolean expectsResult() {
        return status < 300 && (own.id() != null || own.mcp() != null);
    }

    /** Whether the reply is a failure that is searched for secrets whatever its type, as it may quote the key. */
    public boolean searchesFailure() {
        ListPolicy shown = status < 400 ? null : ownLists(caller.policy());
        return shown != null && SecretPolicy.of(shown, Collections.singletonList(own.tool())) != null;
    }

    /** Logs something that was found in the reply. */
    public void note(Decision finding) {
        recorder.note(finding, status);
    }

    public static Verdict.Deny failure(UnfilterableException cause) {
        return Verdict.Deny.failed(
                Reason.UNFILTERABLE_REPLY, 502, "the server's reply cannot be filtered: " + cause.getMessage());
    }

    /** Reads the message on this thread. The future is complete unless a pin has to be stored before a list is shown. */
    public CompletableFuture<Outcome> screen(Source source) {
        CallerPolicy policy = caller.policy();
        Map<StateKey, ListPolicy.ListedPin> pins = new LinkedHashMap<>();
        Outcome outcome = judge(
                source,
                policy,
                pin -> pins.merge(pin.marks().get(0).key(), pin, (first, again) -> first.isChanged() ? first : again));
        return pins.isEmpty()
                ? CompletableFuture.completedFuture(outcome)
                : CompletableFuture.supplyAsync(() -> commit(pins.values(), outcome), caller.worker());
    }

    private Outcome judge(Source source, CallerPolicy policy, Consumer<ListPolicy.ListedPin> pins) {
        List<OpenCalls.Call> answered = null;
        try {
            byte[] bytes = source.read();
            ListFilter message = ListFilter.scan(bytes);
            answered = answeredBy(message.resultId());
            ListPolicy shown = listsFor(answered, policy);
            if (shown == null) {
                return unguarded(policy);
            }
            byte[] filtered = message.holdsList() ? message.rewrite(shown.view(pins)) : null;
            Outcome listed = filtered != null && shown.filters() ? new Outcome.Replace(filtered) : PASS;
            SecretScanner secrets = policy.secrets();
            return secrets == null
                    ? listed
                    : requireNonNullElse(
                            withoutSecrets(
                                    listed instanceof Outcome.Replace replace ? replace.message() : bytes,
                                    message.resultId(),
                                    answered,
                                    shown,
                                    secrets),
                            listed);
        } catch (UnfilterableException e) {
            return unfilterable(e, answered == null ? answeredBy(e.id()) : answered, policy);
        }
    }

    /** Null if the message may go on as it is. */
    private @Nullable Outcome withoutSecrets(
            byte[] message, @Nullable String id, List<OpenCalls.Call> answered, ListPolicy shown, SecretScanner held) {
        List<OpenCalls.Call> calls = answered.isEmpty() ? List.of(own) : answered;
        List<@Nullable String> tools = new ArrayList<>();
        calls.forEach(call -> tools.add(call.tool()));
        SecretPolicy secrets = SecretPolicy.of(shown, tools);
        SecretPolicy withoutExceptions = secrets == null ? SecretPolicy.of(shown, NO_TOOL) : null;
        if (withoutExceptions != null && mayBeOfAnotherCall(answered)) {
            secrets = withoutExceptions;
        }
        if (secrets == null) {
            return null;
        }
        // The key that was sent may have been replaced since.
        SecretScanner scanner = held.with(permittedUnder.secrets());
        SecretScanner.Redacted redacted =
                enforcer.issued().addedTo(scanner, caller.address()).redact(message);
        if (redacted == null) {
            return null;
        }
        Decision finding = secrets.finding(redacted.kind(), calls.get(0).mcp());
        if (secrets.observes() || secrets.redacts()) {
            note(finding);
            return secrets.observes() ? null : new Outcome.Replace(redacted.message());
        }
        if (id == null || answered.isEmpty()) {
            return new Outcome.Stop(Verdict.Deny.blocked(finding.reason(), 502, finding.explanation())
                    .withDecision(finding));
        }
        note(finding);
        return new Outcome.Replace(secrets.refusal(id, finding).getBytes(UTF_8));
    }

    /**
     * A pipe does not say which call a notification is about. And a sandbox can give an excepted tool's call the id of an
     * unanswered one, whose result a server with sessions then sends in its place.
     */
    private boolean mayBeOfAnotherCall(List<OpenCalls.Call> answered) {
        return answered.isEmpty()
                ? route.isStdio()
                : answered.stream().anyMatch(call -> call.sharesId() || isIdInUse(call));
    }

    /** Whether an open call of its session has the same id. */
    private boolean isIdInUse(OpenCalls.Call call) {
        String id = call.id();
        return id != null
                && (route.isStdio() || call.hasSession())
                && !enforcer.openCalls()
                        .find(caller.address(), id, call.request())
                        .isEmpty();
    }

    private Outcome unfilterable(UnfilterableException cause, List<OpenCalls.Call> answered, CallerPolicy policy) {
        ListPolicy shown = listsFor(answered, policy);
        if (shown == null || !shown.filters()) {
            return shown == null ? unguarded(policy) : PASS;
        }
        Verdict.Deny failure = failure(cause);
        Decision finding = failure.decision()
                .withCall(answered.isEmpty() ? null : answered.get(0).mcp());
        String id = cause.id();
        if (id == null) {
            return new Outcome.Stop(failure.withDecision(finding));
        }
        note(finding);
        return new Outcome.Replace(
                JsonRpc.error(id, "toolgate: " + finding.detail()).getBytes(UTF_8));
    }

    /** A policy that now refuses the request has no guards for it either, and that must not show the whole list. */
    @SuppressWarnings("ReferenceEquality")
    private Outcome unguarded(CallerPolicy policy) {
        return policy != permittedUnder
                        && policy.judgeHead(own.request(), route.destination()) instanceof Verdict.Deny denial
                ? new Outcome.Stop(denial.asRevocation())
                : PASS;
    }

    /** The calls that a result with that id may answer, newest first. The oldest is taken to be answered now. */
    private List<OpenCalls.Call> answeredBy(@Nullable String id) {
        if (id == null) {
            return List.of();
        }
        List<OpenCalls.Call> calls = own.hasId(id)
                ? List.of(own)
                : enforcer.openCalls().find(caller.address(), id, requireNonNullElse(endpoint, own.request()));
        if (!calls.isEmpty()) {
            enforcer.openCalls().remove(caller.address(), calls.get(calls.size() - 1));
        }
        return calls;
    }

    /** A result is held to the guards of its stream, and to those of the call that it answers. */
    @SuppressWarnings("ReferenceEquality")
    private @Nullable ListPolicy listsFor(List<OpenCalls.Call> answered, CallerPolicy policy) {
        ListPolicy all = ownLists(policy);
        for (OpenCalls.Call call : answered) {
            all = call == own ? all : combined(policy.lists(call.request(), call.aliases(), route.address()), all);
        }
        return all;
    }

    @SuppressWarnings("ReferenceEquality")
    private @Nullable ListPolicy ownLists(CallerPolicy policy) {
        if (policy != listsUnder) {
            Request stream = own.request();
            ListPolicy ofEndpoint = endpoint == null
                    ? null
                    : policy.lists(
                            endpoint,
                            endpoint.authority().equals(stream.authority()) ? own.aliases() : Set.of(),
                            route.address());
            lists = combined(ofEndpoint, policy.lists(stream, own.aliases(), route.address()));
            listsUnder = policy;
        }
        return lists;
    }

    /** The server chooses where it answers, so that never frees a stream from its own guards. */
    private static @Nullable ListPolicy combined(@Nullable ListPolicy ofCall, @Nullable ListPolicy ofStream) {
        if (ofCall == null || ofStream == null) {
            return ofCall == null ? ofStream : ofCall;
        }
        return ofStream.filters() && !ofCall.filters() ? ofStream.withGuardsOf(ofCall) : ofCall.withGuardsOf(ofStream);
    }

    /** Stores what a list showed of the pins, before the caller can act on it. */
    private Outcome commit(Collection<ListPolicy.ListedPin> pins, Outcome outcome) {
        List<Effect.MarkPin> marks = pins.stream()
                .flatMap(pin -> pin.marks().stream())
                .flatMap(mark -> mark.alsoAt(route.addresses()))
                .toList();
        try {
            StateView before = enforcer.state()
                    .read(marks.stream().map(Effect.MarkPin::key).collect(Collectors.toSet()));
            Set<Effect.MarkPin> news = marks.stream()
                    .filter(mark -> mark.changed() != before.changed().contains(mark.key()))
                    .collect(Collectors.toSet());
            if (!news.isEmpty()) {
                enforcer.state().commit(news);
            }
            pins.stream()
                    .filter(pin -> pin.isChanged() && !Collections.disjoint(news, pin.marks()))
                    .forEach(pin -> note(pin.finding()));
            return outcome;
        } catch (IOException logged) {
            boolean enforced = pins.stream()
                    .anyMatch(pin -> pin.isChanged() && pin.finding().result() == Result.BLOCKED);
            return enforced ? new Outcome.Stop(GuardEvaluator.STATE_FAILED) : outcome;
        }
    }

    /** From now on, lists are those of the URL that an {@code endpoint} event names. Returns a post to it. */
    public Request follow(String reference) throws UnfilterableException {
        if (reference.length() > MAX_ENDPOINT) {
            throw new UnfilterableException("its endpoint event is over " + MAX_ENDPOINT + " characters");
        }
        Request stream = own.request();
        try {
            // URI.resolve follows RFC 2396, where a bare query loses the last segment of the path.
            URI named = new URI(reference.startsWith("?") ? stream.path() + reference : reference);
            URI url = URI.create(new URI(stream.scheme() + "://" + stream.authority() + stream.path())
                    .resolve(named)
                    .toASCIIString());
            String scheme = Ascii.toLowerCase(url.getScheme());
            if (url.getRawAuthority() != null && scheme.matches("https?")) {
                Request post = new Request(
                        "POST",
                        scheme,
                        Authority.parse(url.getRawAuthority(), Urls.usualPort(scheme)),
                        Urls.target(url),
                        stream.headers());
                endpoint = post;
                lists = null;
                listsUnder = null;
                return post;
            }
        } catch (URISyntaxException | IllegalArgumentException e) {
            // Its message quotes the URL, which holds the session's id.
        }
        throw new UnfilterableException("its endpoint event does not name an HTTP URL");
    }
}
