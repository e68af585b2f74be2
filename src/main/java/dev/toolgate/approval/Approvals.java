package dev.toolgate.approval;

import com.google.common.base.Suppliers;
import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.guard.ApprovalQuestion;
import dev.toolgate.policy.input.Request;
import java.io.Closeable;
import java.net.InetAddress;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Puts one gateway's calls to people. The store is used only on a thread of its own, which starts with the first call. */
public final class Approvals implements Closeable {
    /** For a gateway with nowhere to keep approvals. */
    public static final Approvals NONE = new Approvals(null);

    private final @Nullable ApprovalStore store;
    private final Set<Ticket> waiting = ConcurrentHashMap.newKeySet();
    private final ScheduledThreadPoolExecutor thread = new ScheduledThreadPoolExecutor(
            1,
            new ThreadFactoryBuilder()
                    .setNameFormat("toolgate-approvals")
                    .setDaemon(true)
                    .build(),
            new ThreadPoolExecutor.DiscardPolicy());
    private final Supplier<String> process =
            Suppliers.memoize(() -> UUID.randomUUID().toString());

    public Approvals(@Nullable ApprovalStore store) {
        this.store = store;
    }

    /** Opens an approval, or takes over the one of an identical call. Null if there is no store. */
    public @Nullable Ticket ask(ApprovalQuestion question) {
        if (store == null) {
            return null;
        }
        Ticket ticket = new Ticket(store, thread, question, describe(question));
        waiting.add(ticket);
        ticket.outcome().whenComplete((outcome, failure) -> waiting.remove(ticket));
        ticket.start();
        return ticket;
    }

    public boolean hasWaiting() {
        return !waiting.isEmpty();
    }

    /** Ends the wait of a call that its client has cancelled. The approval stays, for a retry. */
    public void cancel(InetAddress caller, Request notification, String callId) {
        for (Ticket ticket : waiting) {
            ApprovalQuestion call = ticket.question();
            if (call.caller().source().equals(caller)
                    && callId.equals(call.message().id())
                    && session(call.request()).equals(session(notification))) {
                ticket.outcome().complete(Ticket.Outcome.CANCELLED);
            }
        }
    }

    private static List<Object> session(Request request) {
        return List.of(request.authority(), request.target(), request.headers().all("mcp-session-id"));
    }

    private Approval describe(ApprovalQuestion question) {
        Pod pod = question.caller().pod();
        // Every run and stdio in a state folder has the same Pod name by default, yet each is another caller.
        String scope = pod.location().equals(Pod.COMMAND_LINE) ? process.get() : "";
        Instant now = Instant.now().truncatedTo(ChronoUnit.MILLIS);
        RuleRef rule = question.rule();
        return new Approval(
                UUID.randomUUID().toString(),
                now,
                now.plus(question.timeout()),
                pod.namespace(),
                pod.name(),
                pod.uid(),
                digest(scope, List.of(question.caller().key())),
                digest(scope, question.binding()),
                question.server(),
                question.tool(),
                question.text().arguments(),
                question.text().rest(),
                rule.profile() + ", rule " + rule.rule(),
                new Approval.Standing(UUID.randomUUID().toString(), Approval.State.PENDING, null));
    }

    private static String digest(String scope, List<String> parts) {
        Hasher hasher = Hashing.sha256().newHasher().putInt(scope.length()).putUnencodedChars(scope);
        parts.forEach(part -> hasher.putInt(part.length()).putUnencodedChars(part));
        return hasher.hash().toString();
    }

    @Override
    public void close() {
        thread.shutdownNow();
    }
}
