package dev.toolgate.approval;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Keeps approvals where both gateways and people can reach them. Its methods may block. Thread-safe. */
public interface ApprovalStore {
    int MAX_PER_CALLER = 16;

    /**
     * Stores the approval. If an unexpired one has its binding, that one is returned instead, and has its holder.
     *
     * @return null if there is no room
     */
    @Nullable
    Approval open(Approval asked) throws IOException;

    /** Null if it is gone. */
    Approval.@Nullable Standing standing(Approval approval) throws IOException;

    /** Removes it if it is approved and still has that holder. Of all who try, one at most gets true. */
    boolean spend(Approval approval) throws IOException;

    void remove(Approval approval) throws IOException;

    /** Those that are neither spent nor expired, oldest first. */
    List<Approval> list() throws IOException;

    /** False unless it was pending, and had not expired. */
    boolean decide(String id, Approval.State state, String by) throws IOException;

    /** How often to ask for the {@link #standing} of an approval that a call waits for. */
    Duration pollInterval();
}
