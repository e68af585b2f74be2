package dev.toolgate.state;

import dev.toolgate.policy.state.Effect;
import dev.toolgate.policy.state.StateKey;
import dev.toolgate.policy.state.StateView;
import java.io.IOException;
import java.util.Set;

/** Keeps what guards remember. Its methods may block, so they are never called on an event loop. Thread-safe. */
public interface StateStore {
    /** For questions about a policy alone: nothing has been counted, and no tool has changed. */
    StateStore NONE = new StateStore() {
        @Override
        public StateView read(Set<? extends StateKey> keys) {
            return StateView.EMPTY;
        }

        @Override
        public boolean commit(Set<? extends Effect> effects) {
            return true;
        }
    };

    StateView read(Set<? extends StateKey> keys) throws IOException;

    /** Applies all of the effects, or none and returns false if one of the limits has no room left. */
    boolean commit(Set<? extends Effect> effects) throws IOException;

    /** Puts in force the marks that other processes have left or cleared. False if it cannot. See {@link Marks}. */
    default boolean syncMarks() {
        return true;
    }
}
