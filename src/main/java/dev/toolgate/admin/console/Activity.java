package dev.toolgate.admin.console;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;

/** The console's data. Event loops write to it, so adding formats nothing, and every part has a fixed size. */
record Activity(Recent recent, Timeline timeline, ToolGrid grid) {
    private static final String NO_POD = "unknown callers";

    Activity() {
        this(new Recent(), new Timeline(), new ToolGrid());
    }

    void add(DecisionRecord record, Snapshot snapshot, long now) {
        String namespace = record.namespace();
        String name = record.pod();
        Pod pod = namespace != null
                        && name != null
                        && snapshot.inventory().get(new ObjectId(Kind.POD, namespace, name)) instanceof Pod known
                ? known
                : null;
        String workload =
                namespace == null || name == null ? NO_POD : namespace + "/" + (pod == null ? name : pod.workload());
        Recent.Entry entry = recent.add(record, workload, pod == null ? null : pod.labels());
        timeline.add(now, entry);
        grid.add(entry, pod, now);
    }
}
