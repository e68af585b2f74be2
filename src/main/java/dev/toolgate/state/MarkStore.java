package dev.toolgate.state;

import dev.toolgate.manifest.Mark;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.sqlite.StoreHealth;
import java.io.Closeable;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A store that also keeps the marks that {@link Effect.MarkPod} leaves. A Pod is named by its {@link Pod#key}. */
public interface MarkStore extends StateStore, Closeable {
    /** The marks of a Pod that no gateway has known for this long are dropped. */
    Duration ORPHAN_LIFETIME = Duration.ofDays(7);

    /** Differs after each change of the marks. */
    String marksVersion() throws IOException;

    /** Each Pod's marks, by name. */
    Map<String, List<Mark>> marks() throws IOException;

    void clear(Set<StateKey.Mark> marks) throws IOException;

    /** Notes that those Pods still exist, and drops the marks that have outlived theirs. */
    void sweep(Set<String> living) throws IOException;

    StoreHealth health();
}
