package dev.toolgate.audit.chain;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What one process signs its logs with. The key is read, or made, by the first signature. */
public final class Signer {
    private static final Logger LOG = LoggerFactory.getLogger(Signer.class);

    private final Path state;
    private final Supplier<String> policyVersion;
    private final List<CheckpointListener> listeners;
    private LogKey.@Nullable Private key;

    /** @param policyVersion of the policy in force; asked often, so it must be cheap */
    public Signer(Path state, Supplier<String> policyVersion, List<CheckpointListener> listeners) {
        this.state = state;
        this.policyVersion = policyVersion;
        this.listeners = List.copyOf(listeners);
    }

    /** The chain of a log in files, which other processes may share. */
    public Chain chainOf(Path log) {
        return new Chain(this, log, CheckpointFile.MAX_BYTES);
    }

    /** The chain of this process's standard output. Its checkpoints go in the state folder. */
    public Chain chainOfStream() {
        return new Chain(this, null, CheckpointFile.MAX_BYTES);
    }

    Path state() {
        return state;
    }

    String policyVersion() {
        return policyVersion.get();
    }

    synchronized LogKey.Private key() throws IOException {
        if (key == null) {
            key = LogKey.Private.openOrCreate(state);
        }
        return key;
    }

    void tell(String event, String json) {
        for (CheckpointListener listener : listeners) {
            try {
                listener.signed(event, json);
            } catch (RuntimeException e) {
                LOG.error("A checkpoint of the decision log could not be passed on", e);
            }
        }
    }
}
