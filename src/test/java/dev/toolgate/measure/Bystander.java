package dev.toolgate.measure;

import com.google.common.math.Quantiles;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** A sandbox that keeps making allowed calls, each on a new connection, while something else is going on. */
final class Bystander {
    private static final int SANDBOX = 1;
    private static final double MAX_MILLIS = 5000;
    private static final int MAX_CALLS = 10_000;

    /** Large enough to be judged off the event loop, where costly bodies queue. */
    private static final byte[] LARGE_CALL = Refusals.callOf(512 * 1024);

    private final Rig rig;
    private final List<Double> millis = new ArrayList<>();
    private final List<IOException> failures = new ArrayList<>();
    private final Thread thread = new Thread(this::call);
    private volatile boolean stopped;

    Bystander(Rig rig) {
        this.rig = rig;
        thread.setDaemon(true);
        thread.start();
    }

    private void call() {
        for (int i = 0; i < MAX_CALLS && (i == 0 || !stopped); i++) {
            long start = System.nanoTime();
            try (Connection connection = rig.connect(SANDBOX, i % 2 == 0 ? Way.HTTP1 : Way.HTTP2, rig.quietOrigin)) {
                Rig.timeCall(connection, i % 5 == 4 ? LARGE_CALL : Rig.SMALL_CALL);
            } catch (IOException e) {
                failures.add(e);
            }
            millis.add(Rig.millisSince(start));
            Rig.rest(20);
        }
    }

    void report(String during) throws InterruptedException {
        stopped = true;
        thread.join();
        double slowest = Collections.max(millis);
        rig.report(
                failures.isEmpty() && slowest < MAX_MILLIS,
                "%s: %d of %d other calls served, median %.0f ms, slowest %.0f ms%s",
                during,
                millis.size() - failures.size(),
                millis.size(),
                Quantiles.median().compute(millis),
                slowest,
                failures.isEmpty() ? "" : "; " + failures.get(0));
    }
}
