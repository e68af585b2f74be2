package dev.toolgate.enforce;

import com.google.common.collect.ConcurrentHashMultiset;
import com.google.common.collect.Multiset;
import dev.toolgate.approval.Approvals;
import dev.toolgate.mcp.ArgumentSelection;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.policy.Known;
import dev.toolgate.policy.Message;
import dev.toolgate.policy.Need;
import dev.toolgate.policy.Progress;
import dev.toolgate.policy.callout.CalloutAnswer;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import dev.toolgate.state.StateStore;
import java.io.IOException;
import java.net.InetAddress;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The way from a message to its verdict, for every front. It asks the {@link Engine}, fetches what that needs, and
 * asks again, each time by the caller's policy of that moment. Nothing changes threads unless it has to wait.
 */
public final class Enforcer {
    /** Parsing more than this would keep the other callers on an event loop waiting. */
    public static final int MAX_PARSED_INLINE = 256 * 1024;

    private static final Verdict.Deny CANNOT_AMEND = Verdict.Deny.failed(
            Reason.CALLOUT_FAILED,
            500,
            "a callout changes this call or must see its reply, which this way into the gateway cannot do");

    private final NameResolver names;
    private final CredentialSource credentials;
    private final CalloutSource callouts;
    private final StateStore state;
    private final Approvals approvals;
    private final WaitLimits limits;
    private final Multiset<InetAddress> waiting = ConcurrentHashMultiset.create();
    private final OpenCalls openCalls = new OpenCalls();
    private final IssuedCredentials issued = new IssuedCredentials();

    public Enforcer(NameResolver names, CredentialSource credentials, StateStore state, WaitLimits limits) {
        this(names, credentials, CalloutSource.NONE, state, Approvals.NONE, limits);
    }

    public Enforcer(
            NameResolver names,
            CredentialSource credentials,
            CalloutSource callouts,
            StateStore state,
            Approvals approvals,
            WaitLimits limits) {
        this.approvals = approvals;
        this.callouts = callouts;
        this.names = names;
        this.credentials = credentials;
        this.state = state;
        this.limits = limits;
    }

    /** Judges a message that is to be sent. If it may be, its effects are committed and it is put on record first. */
    public PendingDecision admit(DecisionRecorder recorder, Message message, Front front) {
        Caller caller = recorder.caller();
        LastRoute.Loan route = caller.lastRoute().borrow(message.authority());
        return new PendingDecision(this, caller, message, front, (pending, outcome) -> {
                    route.giveBack().accept(outcome.known());
                    recorder.update(outcome.known());
                    if (!(outcome instanceof Progress.Done done)) {
                        front.inspect(outcome.known());
                    } else if (done.verdict() instanceof Verdict.Allow allow) {
                        if (allow.amendment() != null && !front.amends()) {
                            front.deny(CANNOT_AMEND.withRulesOf(allow));
                            return;
                        }
                        if (approvals.hasWaiting()) {
                            ApprovalWait.noteCancellation(approvals, caller, message, allow, done.known());
                        }
                        recorder.open(allow);
                        front.allow(new Permit(this, pending, recorder, allow, done.known()));
                    } else {
                        front.deny((Verdict.Deny) done.verdict());
                    }
                })
                .recordedBy(recorder)
                .start(route.known());
    }

    /** Judges a message without acting on it: nothing is counted or recorded, and no provider is asked. */
    public PendingDecision preview(Caller caller, Message message, Consumer<Progress> outcome) {
        LastRoute.Loan route = caller.lastRoute().borrow(message.authority());
        return preview(caller, message, Body.EMPTY, route.known(), progress -> {
            route.giveBack().accept(progress.known());
            outcome.accept(progress);
        });
    }

    PendingDecision preview(Caller caller, Message message, Body body, Known known, Consumer<Progress> outcome) {
        return new PendingDecision(this, caller, message, null, (pending, progress) -> outcome.accept(progress))
                .start(known.with(Need.BODY, body));
    }

    /**
     * Previews a whole call as a client makes it: its tunnel, if it has one, and then its request.
     *
     * @param request null for a tunnel that is not known to carry HTTP
     */
    public void forecast(
            Caller caller,
            Authority destination,
            boolean tls,
            @Nullable Request request,
            Body body,
            Consumer<Forecast> outcome) {
        if (request != null && !tls) {
            preview(
                    caller,
                    new Message.Http(request, true),
                    body,
                    Known.NOTHING,
                    judged -> outcome.accept(new Forecast(null, judged)));
            return;
        }
        preview(caller, new Message.Tunnel(destination, tls), body, Known.NOTHING, tunnel -> {
            if (request != null && tunnel instanceof Progress.Inspect) {
                preview(
                        caller,
                        new Message.Http(request, true),
                        body,
                        tunnel.known(),
                        judged -> outcome.accept(new Forecast(tunnel, judged)));
            } else {
                outcome.accept(new Forecast(tunnel, null));
            }
        });
    }

    /** A check to run after each change of policy, for a tunnel that {@link Front#inspect} was called for. */
    public Runnable recheckInspected(Caller caller, Message tunnel, Known known, Consumer<Verdict.Deny> revoke) {
        return new Recheck(this, caller, known, () -> tunnel, true, revoke);
    }

    /** Starts to find the answer to any need but the body, which is the front's. */
    CompletableFuture<?> fetch(Need<?> need, Caller caller, boolean forReal, @Nullable Trace trace) {
        if (need instanceof Need.Parse asked) {
            Need.Parse parse = withIssued(asked, caller);
            long size = parse.body().size();
            long limit = parse.limits().maxBytes();
            long decoded = parse.headers().all("content-encoding").isEmpty() ? size : Long.MAX_VALUE;
            return size > limit || decoded <= MAX_PARSED_INLINE
                    ? CompletableFuture.completedFuture(run(parse, caller, trace))
                    : submit(() -> run(parse, caller, trace), caller.workerFor(decoded));
        }
        if (need instanceof Need.Addresses lookup) {
            return caller.resolve(lookup.host(), names);
        }
        if (need instanceof Need.Aliases lookup) {
            return names.namesOf(lookup.address(), lookup.names());
        }
        if (need instanceof Need.Sharing lookup) {
            return names.namesOfEach(lookup.addresses(), lookup.names());
        }
        if (need instanceof Need.Callout callout) {
            return forReal ? ask(callout, caller) : CompletableFuture.completedFuture(CalloutAnswer.UNCHANGED);
        }
        if (need instanceof Need.Marks) {
            return submit(state::syncMarks, caller.worker());
        }
        if (need instanceof Need.Approval && !forReal) {
            return CompletableFuture.completedFuture(Need.Approval.ASSUMED);
        }
        if (need instanceof Need.State read) {
            return submit(() -> read(read.keys()), caller.worker());
        }
        CompletableFuture<Map<ProviderQuery, Token>> tokens =
                (forReal ? credentials : CredentialSource.ASSUMED).fetch(((Need.Credentials) need).queries());
        return !forReal || (caller.policy().secrets() == null && trace == null)
                ? tokens
                : tokens.thenApply(fetched -> {
                    issued.remember(caller.address(), fetched.values());
                    return fetched;
                });
    }

    private ParsedBody run(Need.Parse parse, Caller caller, @Nullable Trace trace) {
        ParsedBody parsed = parse.run();
        if (trace != null && parsed instanceof ParsedBody.Message message) {
            trace.body(parse, message, secrets -> issued.addedTo(secrets, caller.address()));
        }
        return parsed;
    }

    private Need.Parse withIssued(Need.Parse parse, Caller caller) {
        ArgumentSelection selection = parse.selection();
        SecretScanner secrets = selection == null ? null : selection.secrets();
        return selection == null || secrets == null
                ? parse
                : new Need.Parse(
                        parse.headers(),
                        parse.body(),
                        parse.limits(),
                        selection.with(issued.addedTo(secrets, caller.address())));
    }

    IssuedCredentials issued() {
        return issued;
    }

    /** As {@code supplyAsync}, but a result that is cancelled leaves nothing of its request in the worker's queue. */
    static <T> CompletableFuture<T> submit(Supplier<T> work, Executor worker) {
        CompletableFuture<T> result = new CompletableFuture<>();
        FutureTask<?> task = new FutureTask<>(() -> result.completeAsync(work, Runnable::run));
        result.whenComplete((value, failure) -> task.cancel(false));
        worker.execute(task);
        return result;
    }

    private CompletableFuture<CalloutAnswer> ask(Need.Callout callout, Caller caller) {
        Supplier<CompletableFuture<CalloutAnswer>> call = () -> callouts.ask(callout.question(), callout.ordinal());
        long size = callout.question().bodySize();
        if (size <= MAX_PARSED_INLINE) {
            return call.get();
        }
        // Cancelling the answer gives the question up, whether it is queued, being written or sent.
        CompletableFuture<?> over = new CompletableFuture<>();
        CompletableFuture<CompletableFuture<CalloutAnswer>> asked = submit(
                () -> {
                    CompletableFuture<CalloutAnswer> sent = call.get();
                    over.thenRun(() -> sent.cancel(false));
                    return sent;
                },
                caller.workerFor(size));
        CompletableFuture<CalloutAnswer> answer = asked.thenCompose(sent -> sent);
        answer.whenComplete((given, failure) -> {
            asked.cancel(false);
            over.complete(null);
        });
        return answer;
    }

    private StateView read(Set<StateKey> keys) {
        try {
            return state.read(keys);
        } catch (IOException logged) {
            return StateView.UNAVAILABLE;
        }
    }

    Approvals approvals() {
        return approvals;
    }

    StateStore state() {
        return state;
    }

    WaitLimits limits() {
        return limits;
    }

    /** Each address, once for each of its decisions that is waiting. */
    Multiset<InetAddress> waiting() {
        return waiting;
    }

    OpenCalls openCalls() {
        return openCalls;
    }
}
