package dev.toolgate.enforce;

import static dev.toolgate.policy.Policies.object;
import static dev.toolgate.policy.Policies.pod;
import static dev.toolgate.policy.Policies.policy;
import static dev.toolgate.policy.Policies.profile;
import static dev.toolgate.policy.Policies.request;
import static dev.toolgate.policy.Policies.rule;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Maps;
import dev.toolgate.approval.Approvals;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Policies;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.callout.CalloutQuestion;
import dev.toolgate.policy.credential.Token;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Resolution;
import dev.toolgate.stage.Stage;
import dev.toolgate.state.SqliteStateStore;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The enforcer with no socket. The test's thread is the caller's, and runs its worker's tasks when it chooses. */
class EnforcerTest {
    private static final String ON_MCP = "domains: [mcp.test]";
    private static final String LIMITED = object(
            "GlobalToolGuard",
            "name: g",
            "selector: {}, match: [{" + ON_MCP + "}], tools: [{rateLimit: {calls: 1, per: 1h}}]");
    private static final String KEY = rule(
            "key",
            ON_MCP,
            "tokenTransformation: {credentialRef: {credentialProvider: {name: p}}, apiKey: {valueTemplate: '{{ .Token }}'}}");
    private static final String LARGE = "{\"text\":\"" + "x".repeat(Enforcer.MAX_PARSED_INLINE) + "\"}";
    private static final Duration LONG = Duration.ofHours(1);

    @AutoClose("shutdownNow")
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

    @AutoClose
    private final SqliteStateStore store = new SqliteStateStore(null, InstantSource.system());

    private final Queue<Runnable> work = new ArrayDeque<>();
    private final List<CompletableFuture<Token>> providerCalls = new CopyOnWriteArrayList<>();
    private final ListSink sink = new ListSink(new ArrayList<>());
    private final Names names = new Names();
    private final Client caller = new Client();
    private Enforcer enforcer = enforcer(new WaitLimits(100, LONG, LONG));

    private static String allowing(String tool) {
        return rule(
                "tools",
                ON_MCP,
                "mcpToolPolicy: {rules: [{method: tools/call, toolNames: [" + tool + "], action: allow}]}");
    }

    @Test
    void aCallThatNeedsNoWaitIsOnRecordAndPermittedBeforeAdmitReturns() {
        caller.policy = policy(profile(allowing("read")));

        Call call = new Call("read", "{}");

        assertThat(call.permit).isNotNull();
        assertThat(work).isEmpty();
        assertThat(sink.opened()).singleElement().returns(0, DecisionRecord::status);
        assertThat(sink.finished()).isEmpty();
    }

    @Test
    void aCallThatQueuedToBeParsedIsJudgedByThePolicyAfterItsWait() {
        caller.policy = policy(profile(allowing("read")));
        Call call = new Call("read", LARGE);

        caller.policy = policy(profile(allowing("other")));
        assertThat(runWork()).isOne();

        assertThat(call.denied()).isEqualTo(Reason.TOOL_DENIED);
        assertThat(sink.opened()).isEmpty();
    }

    @Test
    void aPreviewAsksNoCalloutAndAFrontThatCannotAmendIsRefused() {
        List<CalloutQuestion> asked = new ArrayList<>();
        CalloutSource rewrites = (question, ordinal) -> {
            asked.add(question);
            return CompletableFuture.completedFuture(new CalloutAnswer.Continue(List.of(), Body.EMPTY, 0));
        };
        enforcer = new Enforcer(
                names, CredentialSource.ASSUMED, rewrites, store, Approvals.NONE, new WaitLimits(100, LONG, LONG));
        caller.policy = policy(profile(rule("scan", ON_MCP, "httpCallout: {provider: {name: p}, request: {}}")));

        enforcer.preview(caller, new Message.Http(Policies.request("GET", "mcp.test", "/"), true), outcome -> {});
        assertThat(asked).isEmpty();

        assertThat(new Call("read", "{}").denied()).isEqualTo(Reason.CALLOUT_FAILED);
        assertThat(asked).hasSize(1);
        assertThat(sink.opened()).isEmpty();
    }

    @Test
    void aConnectionsRequestsShareOneLookup() {
        caller.policy = policy(profile(allowing("read")));
        caller.lastRoute = new LastRoute(() -> 0);

        enforcer.preview(caller, new Message.Tunnel(Authority.parse("mcp.test:443"), true), outcome -> {});
        new Call("read", "{}");
        new Call("read", "{}");

        assertThat(names.lookups).isOne();
    }

    @Test
    void aRouteIsNotKeptAliveByCallsThatWaitPastItsTime() {
        caller.policy = policy(profile(allowing("read")));
        AtomicLong clock = new AtomicLong();
        caller.lastRoute = new LastRoute(clock::get);
        new Call("read", "{}");
        new Call("read", LARGE);

        clock.set(Duration.ofMinutes(1).toNanos());
        runWork();
        new Call("read", "{}");

        assertThat(names.lookups).isEqualTo(2);
    }

    @Test
    void aCallThatIsInterruptedOnceParsedIsLoggedWithItsTool() {
        caller.policy = policy(profile(allowing("read")) + LIMITED);
        Call call = new Call("read", "{}");

        call.decision.interrupt(RejectedException.hungUp().denial());

        assertThat(call.denial.decision().mcp().tool()).isEqualTo("read");
    }

    @Test
    void aDeniedCallFetchesNoCredential() {
        caller.policy = policy(profile(KEY, allowing("read")));

        assertThat(new Call("write", "{}").denied()).isEqualTo(Reason.TOOL_DENIED);
        assertThat(providerCalls).isEmpty();
    }

    @Test
    void aCallWhoseCredentialFailsIsNotCounted() {
        caller.policy = policy(profile(KEY) + LIMITED);

        assertThat(provided(new Call("read", "{}"), new Token.Missing("down")).denied())
                .isEqualTo(Reason.CREDENTIAL_FAILED);
        assertThat(provided(new Call("read", "{}"), new Token.Value("key")).permit)
                .isNotNull();
    }

    @Test
    void aRenewedPermitIsNotCountedAgainAndKeepsItsRecordsId() {
        caller.policy = policy(LIMITED);
        Call call = new Call("read", "{}");
        runWork();
        Permit first = call.permit;
        first.connectedTo(Addresses.parse("192.0.2.1"));

        caller.policy = policy(LIMITED);
        assertThat(first.isCurrent()).isFalse();
        first.renew();
        runWork();

        assertThat(call.permit).isNotSameAs(first).matches(Permit::isCurrent);
        assertThat(sink.opened())
                .hasSize(2)
                .extracting(DecisionRecord::id)
                .containsOnly(sink.opened().get(0).id());
    }

    @Test
    void ofTwoCallsThatBothSawRoomOnlyOneIsCommitted() {
        caller.policy = policy(LIMITED);
        Call first = new Call("read", "{}");
        Call second = new Call("read", "{}");

        runWork();

        assertThat(first.permit).isNotNull();
        assertThat(second.denied()).isEqualTo(Reason.RATE_LIMITED);
    }

    @ParameterizedTest
    @CsvSource({"enforce, 0", "enforce, 1", "observe, 0", "observe, 1"})
    void aStoreThatFailsBeforeTheReadOrTheCommitRefusesOnlyWhatIsEnforced(String mode, int stepsBefore)
            throws IOException {
        caller.policy = policy(LIMITED.replace("name: g", "name: g, annotations: {toolgate.dev/mode: " + mode + "}"));
        Call call = new Call("read", "{}");
        if (stepsBefore > 0) {
            work.remove().run();
        }

        store.close();
        runWork();

        assertThat(call.permit == null ? call.denied() : null)
                .isEqualTo(mode.equals("enforce") ? Reason.STATE_FAILED : null);
    }

    @Test
    void aCallerHasOnlySoManyDecisionsWaitingAndAHangUpFreesItsPlaceAndItsWork() {
        enforcer = enforcer(new WaitLimits(1, LONG, LONG));
        caller.policy = policy(profile(allowing("read")));
        Call waiting = new Call("read", LARGE);

        assertThat(new Call("read", "{}").denied()).isEqualTo(Reason.TOO_MANY_WAITING);

        waiting.decision.interrupt(RejectedException.hungUp().denial());
        runWork();
        assertThat(waiting.denial.decision().rule()).isEqualTo(new RuleRef("team/p", "tools"));
        assertThat(waiting.opened).isZero();
        assertThat(new Call("read", "{}").permit).isNotNull();
    }

    @Test
    void aWaitThatOutlastsItsDeadlineIsRefusedAndSaysForWhat() throws Exception {
        enforcer = enforcer(new WaitLimits(100, LONG, Duration.ofMillis(1)));
        caller.policy = policy(profile(KEY));

        Call call = timer.submit(() -> new Call("read", "{}")).get();

        await().until(() -> call.denial != null);
        assertThat(call.denial.decision().detail()).contains("the credential provider", "--decision-timeout");
    }

    @Test
    void anOpenTunnelToAnAddressAsksDnsOnlyAboutNamesThatItsPolicyGains() {
        String blocked = profile(rule("no", ON_MCP, "block: {}"));
        caller.policy = policy(blocked);
        var tunnel = new Message.Tunnel(Authority.parse("192.0.2.9:22"), false);
        Call open = new Call(tunnel, Body.EMPTY);
        List<Verdict.Deny> revocations = new ArrayList<>();
        Runnable recheck = open.permit.recheck(() -> tunnel, revocations::add);

        names.failing = true;
        caller.policy = policy(blocked + pod("unrelated", "status: {podIP: 10.0.0.2}"));
        recheck.run();
        assertThat(revocations).isEmpty();

        caller.policy = policy(profile(rule("no", "domains: [mcp.test, new.test]", "block: {}")));
        recheck.run();
        assertThat(revocations)
                .singleElement()
                .returns(Reason.REVOKED, denial -> denial.decision().reason());
    }

    private Call provided(Call call, Token token) {
        runWork();
        providerCalls.remove(0).complete(token);
        runWork();
        return call;
    }

    private int runWork() {
        int tasks = 0;
        for (; !work.isEmpty(); tasks++) {
            work.remove().run();
        }
        return tasks;
    }

    private Enforcer enforcer(WaitLimits limits) {
        CredentialSource provider = queries -> {
            CompletableFuture<Token> token = new CompletableFuture<>();
            providerCalls.add(token);
            return token.thenApply(value -> Maps.toMap(queries, query -> value));
        };
        return new Enforcer(names, provider, store, limits);
    }

    private final class Call implements Front {
        final PendingDecision decision;
        final Body body;
        int opened;
        Permit permit;
        volatile Verdict.Deny denial;

        Call(String tool, String arguments) {
            this(
                    new Message.Http(request("POST", "mcp.test", "/mcp", "MCP-Protocol-Version", "2025-11-25"), true),
                    Body.of(Stage.call(tool, arguments).getBytes(UTF_8)));
        }

        Call(Message message, Body body) {
            this.body = body;
            decision = enforcer.admit(new DecisionRecorder(sink, caller, DecisionRecord.Kind.REQUEST), message, this);
        }

        Reason denied() {
            return denial.decision().reason();
        }

        @Override
        public CompletableFuture<Body> body() {
            return CompletableFuture.completedFuture(new Body() {
                @Override
                public long size() {
                    return body.size();
                }

                @Override
                public InputStream open() {
                    opened++;
                    return body.open();
                }
            });
        }

        @Override
        public void allow(Permit permit) {
            this.permit = permit;
        }

        @Override
        public void deny(Verdict.Deny denial) {
            this.denial = denial;
        }
    }

    private static final class Names implements NameResolver {
        int lookups;
        boolean failing;

        @Override
        public CompletableFuture<Resolution> resolve(Host host) {
            lookups++;
            return answer(new Resolution(List.of(Addresses.parse("192.0.2.1")), false));
        }

        @Override
        public CompletableFuture<Set<Host>> namesOf(InetAddress address, Set<Host> names) {
            return answer(Set.of());
        }

        private <T> CompletableFuture<T> answer(T value) {
            return failing
                    ? CompletableFuture.failedFuture(RejectedException.failed(Reason.DNS_FAILED, 502, "down"))
                    : CompletableFuture.completedFuture(value);
        }
    }

    private final class Client implements Caller {
        volatile CallerPolicy policy;
        LastRoute lastRoute = new LastRoute();

        @Override
        public InetAddress address() {
            return Policies.CALLER;
        }

        @Override
        public CallerPolicy policy() {
            return policy;
        }

        @Override
        public ScheduledExecutorService executor() {
            return timer;
        }

        @Override
        public Executor worker() {
            return work::add;
        }

        @Override
        public LastRoute lastRoute() {
            return lastRoute;
        }
    }
}
