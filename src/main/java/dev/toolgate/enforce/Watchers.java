package dev.toolgate.enforce;

import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/** The checks that one caller runs after each change of policy. For that caller's thread. */
public final class Watchers {
    private final Set<Runnable> checks = new LinkedHashSet<>();

    /** Also runs it now. */
    public void add(Runnable check) {
        checks.add(check);
        check.run();
    }

    public void remove(Runnable check) {
        checks.remove(check);
    }

    /** A check may add or remove others. */
    public void runAll() {
        List.copyOf(checks).forEach(Runnable::run);
    }
}
