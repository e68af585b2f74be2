package dev.toolgate.audit.chain;

/** Is told of each checkpoint as it is signed, and so of each start, stop and change of policy. */
public interface CheckpointListener {
    /**
     * Runs while the log is locked, most often on its writer's thread, so it must not block.
     *
     * @param event the line's field of that name, such as {@code checkpoint}, {@code start}, {@code stop} or {@code policy}
     * @param json the signed line, without a line end
     */
    void signed(String event, String json);
}
