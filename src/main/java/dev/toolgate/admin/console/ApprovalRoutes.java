package dev.toolgate.admin.console;

import dev.toolgate.approval.Approval;
import dev.toolgate.approval.SqliteApprovalStore;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Shows and decides approvals. Both need a person's own token: the console may be open to this machine, and the admin
 * token is also a scraper's. It comes in a header that no other origin's page may send.
 */
final class ApprovalRoutes {
    static final String PATH = Console.PATH + "api/approvals";

    private static final String TOKEN = "x-toolgate-approver";
    private static final Pattern DECIDE = Pattern.compile(Pattern.quote(PATH) + "/([0-9a-f-]+)/(approve|deny)");

    /** Their arguments may be long, and the page asks each second. */
    private static final int MAX_SHOWN = 50;

    private final @Nullable SqliteApprovalStore store;

    /** {@code store} is null on a cluster, where a console that could decide would get round RBAC. */
    ApprovalRoutes(@Nullable SqliteApprovalStore store) {
        this.store = store;
    }

    static boolean decides(String path) {
        return DECIDE.matcher(path).matches();
    }

    FullHttpResponse answer(HttpRequest request, String path) {
        try {
            return answer(path, request.headers().get(TOKEN, ""));
        } catch (IOException e) {
            return ConsoleResponses.text(
                    HttpResponseStatus.SERVICE_UNAVAILABLE, "the store of approvals failed: " + e.getMessage());
        }
    }

    private FullHttpResponse answer(String path, String token) throws IOException {
        String approver = store == null || token.isEmpty() ? null : store.approver(token);
        Matcher decide = DECIDE.matcher(path);
        if (store == null || approver == null) {
            return decide.matches()
                    ? ConsoleResponses.text(
                            HttpResponseStatus.FORBIDDEN, "deciding needs the token of toolgate approvals token")
                    : ConsoleResponses.json(Map.of("onCluster", store == null));
        }
        if (decide.matches()) {
            Approval.State state = decide.group(2).equals("approve") ? Approval.State.APPROVED : Approval.State.DENIED;
            return store.decide(decide.group(1), state, approver + " (console)")
                    ? ConsoleResponses.json(Map.of("state", state.toString()))
                    : ConsoleResponses.text(
                            HttpResponseStatus.CONFLICT, "that call has already been decided, or has expired");
        }
        List<Approval> pending = store.list().stream()
                .filter(approval -> approval.standing().state() == Approval.State.PENDING)
                .toList();
        return ConsoleResponses.json(Map.of(
                "approver",
                approver,
                "total",
                pending.size(),
                "approvals",
                pending.stream().limit(MAX_SHOWN).map(Approval::json).toList()));
    }
}
