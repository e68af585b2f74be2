package dev.toolgate.proxy.limit;

import java.util.concurrent.CompletableFuture;

/** A stream of bytes, as something between its source and its sink controls it. */
public interface Flow {
    /** Is complete when the sink takes more. It is for a writer that makes more bytes than it reads. */
    CompletableFuture<?> room();

    /** Stops reading while something between source and sink is busy, or starts again. */
    void hold(boolean busy);

    /** What the source may still push into memory during a {@link #hold}, and has not been paid for. */
    int windowOnHold();
}
