package dev.toolgate.admin.console;

import static java.util.Objects.requireNonNullElse;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import java.util.Map;

/** The console's data. Event loops write to it, so adding formats nothing, and every part has a fixed size. */
record Activity(Recent recent, Timeline timeline, ToolGrid grid) {
    private static final String NO_POD = "unknown callers";

    Activity() {
        this(new Recent(), new Timeline(), new ToolGrid());
    }

    void add(DecisionRecord record, Snapshot snapshot, long now) {
        String namespace = record.namespace();
        String name = record.pod();
        Recent.Entry entry;
        if (namespace == null || name == null) {
            entry = recent.add(record, NO_POD, null);
        } else if (snapshot.inventory().get(new ObjectId(Kind.POD, namespace, name)) instanceof Pod pod) {
            entry = recent.add(record, namespace + "/" + application(pod), pod.labels());
        } else {
            entry = recent.add(record, namespace + "/" + name, null);
        }
        timeline.add(now, entry.outcome());
        McpCall call = entry.record().decision().mcp();
        if (call != null && call.tool() != null) {
            grid.add(entry.workload(), call.tool(), entry.outcome());
        }
    }

    /** Sandboxes come and go, so those of one application count as one workload. */
    private static String application(Pod pod) {
        Map<String, String> labels = pod.labels();
        return requireNonNullElse(labels.get("app.kubernetes.io/name"), labels.getOrDefault("app", pod.name()));
    }
}
