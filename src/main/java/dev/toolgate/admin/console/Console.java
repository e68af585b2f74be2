package dev.toolgate.admin.console;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import com.google.common.collect.Multiset;
import dev.toolgate.analysis.Hints;
import dev.toolgate.analysis.explain.Explanation;
import dev.toolgate.approval.SqliteApprovalStore;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.source.PolicyHealth;
import dev.toolgate.source.PolicySource;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.QueryStringDecoder;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes in decisions on the event loops, and answers the browser on a thread of the admin listener. */
public final class Console implements Consumer<DecisionRecord> {
    public static final String PATH = "/console/";

    private static final String API = PATH + "api/";
    private static final String DECISION = API + "decisions/";
    private static final Set<String> SHORTCUTS = Set.of("/", "/console");
    private static final Set<String> FILES = Set.of(
            "console.css",
            "icon.svg",
            "allowlist.js",
            "api.js",
            "approvals.js",
            "chart.js",
            "decisions.js",
            "dom.js",
            "explanation.js",
            "main.js",
            "policies.js",
            "route.js",
            "sheet.js",
            "tools.js");

    /** {@code behindSeconds} is how long the policy may have been out of date; see {@link PolicySource#age}. */
    record Overview(
            long now,
            long started,
            boolean ready,
            long behindSeconds,
            PolicyHealth health,
            List<Timeline.Step> timeline) {}

    record Explained(Line line, JsonNode explanation) {}

    private final PolicySource source;
    private final ConsoleAccess access;
    private final ApprovalRoutes approvals;
    private final Activity activity = new Activity();
    private final LoadingCache<Snapshot, Multiset<ObjectId>> selections =
            Caffeine.newBuilder().weakKeys().build(PolicyStatuses::countPods);
    private final long started = System.currentTimeMillis();

    /** {@code approvals} is null where they are a cluster's objects. */
    public Console(PolicySource source, ConsoleAccess access, @Nullable SqliteApprovalStore approvals) {
        this.approvals = new ApprovalRoutes(approvals);
        this.source = source;
        this.access = access;
    }

    /** Whether the path changes something, and so takes POST and nothing else. */
    public static boolean takesPost(String path) {
        return ApprovalRoutes.decides(path);
    }

    public static boolean serves(String path) {
        return SHORTCUTS.contains(path) || path.startsWith(PATH);
    }

    /**
     * Whether the path is a static file or a redirect. These need no token, as the page must load before it can ask for
     * one.
     */
    public static boolean isStatic(String path) {
        return SHORTCUTS.contains(path)
                || path.equals(PATH)
                || (path.startsWith(PATH) && FILES.contains(path.substring(PATH.length())));
    }

    @Override
    public void accept(DecisionRecord record) {
        activity.add(record, source.snapshot(), System.currentTimeMillis());
    }

    /** Answers a request for a path that it {@link #serves}. */
    public FullHttpResponse answer(HttpRequest request) throws IOException {
        String refusal = access.refusal(request.headers().getAll(HttpHeaderNames.HOST));
        if (refusal != null) {
            return ConsoleResponses.text(HttpResponseStatus.FORBIDDEN, refusal);
        }
        QueryStringDecoder target = new QueryStringDecoder(request.uri());
        String path = target.rawPath();
        if (SHORTCUTS.contains(path)) {
            // Relative, so that it works behind a proxy that adds a prefix.
            return ConsoleResponses.redirect(PATH.substring(1));
        }
        if (isStatic(path)) {
            return ConsoleResponses.file(path.equals(PATH) ? "index.html" : path.substring(PATH.length()));
        }
        if (path.equals(ApprovalRoutes.PATH) || takesPost(path)) {
            return approvals.answer(request, path);
        }
        if (path.startsWith(DECISION)) {
            return explain(path.substring(DECISION.length()));
        }
        return switch (path) {
            case API + "overview" -> ConsoleResponses.json(overview());
            case API + "decisions" -> search(target);
            case API + "tools" -> ConsoleResponses.json(activity.grid().read());
            case API + "allow-list" -> allowList(target);
            case API + "policies" -> ConsoleResponses.json(statuses());
            default -> ConsoleResponses.text(HttpResponseStatus.NOT_FOUND, "the console has no such page");
        };
    }

    private PolicyStatuses statuses() {
        Snapshot snapshot = source.snapshot();
        return PolicyStatuses.of(snapshot, selections.get(snapshot), source.faults());
    }

    private Overview overview() {
        long now = System.currentTimeMillis();
        return new Overview(
                now,
                started,
                source.isReady(),
                source.age().toSeconds(),
                source.health(),
                activity.timeline().read(now));
    }

    private FullHttpResponse search(QueryStringDecoder target) {
        try {
            return ConsoleResponses.json(Search.of(target.parameters()).in(activity.recent()));
        } catch (IllegalArgumentException e) {
            return ConsoleResponses.text(HttpResponseStatus.BAD_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    private FullHttpResponse allowList(QueryStringDecoder target) {
        try {
            String workload =
                    target.parameters().getOrDefault("workload", List.of("")).get(0);
            CallSamples samples = activity.grid().samples(workload);
            return samples == null
                    ? ConsoleResponses.text(
                            HttpResponseStatus.NOT_FOUND,
                            "this gateway holds no call of that workload in memory; toolgate learn reads the decision log")
                    : ConsoleResponses.json(samples.learn(workload, source.snapshot()));
        } catch (IllegalArgumentException e) {
            return ConsoleResponses.text(HttpResponseStatus.BAD_REQUEST, String.valueOf(e.getMessage()));
        }
    }

    private FullHttpResponse explain(String id) {
        return activity.recent()
                .entries()
                .filter(entry -> entry.record().id().equals(id))
                .findAny()
                .map(entry -> ConsoleResponses.json(new Explained(
                        Line.of(entry),
                        Explanation.of(entry.record(), source.snapshot(), new Hints(entry.labels(), Map.of()))
                                .json())))
                .orElseGet(() -> ConsoleResponses.text(
                        HttpResponseStatus.NOT_FOUND,
                        "this gateway does not hold that decision in memory; look for it in the decision log"));
    }
}
