package dev.toolgate.load;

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
    private static final byte[] LARGE_CALL = BodyLimitsScenario.callOf(512 * 1024);

    private final MeasureSetup setup;
    private final List<Double> millis = new ArrayList<>();
    private final List<IOException> failures = new ArrayList<>();
    private final Thread thread = new Thread(this::call);
    private volatile boolean stopped;

    Bystander(MeasureSetup setup) {
        this.setup = setup;
        thread.setDaemon(true);
        thread.start();
    }

    private void call() {
        for (int i = 0; i < MAX_CALLS && (i == 0 || !stopped); i++) {
            long start = System.nanoTime();
            try (Connection connection =
                    setup.connect(SANDBOX, i % 2 == 0 ? TrafficMode.HTTP1 : TrafficMode.HTTP2, setup.quietOrigin)) {
                MeasureSetup.timeCall(connection, i % 5 == 4 ? LARGE_CALL : MeasureSetup.SMALL_CALL);
            } catch (IOException e) {
                failures.add(e);
            }
            millis.add(Figures.millisSince(start));
            Figures.sleep(20);
        }
    }

    void report(String during) throws InterruptedException {
        stopped = true;
        thread.join();
        double slowest = Collections.max(millis);
        setup.report(
                failures.isEmpty() && slowest < MAX_MILLIS,
                "%s: %d of %d other calls served, median %.0f ms, slowest %.0f ms%s",
                during,
                millis.size() - failures.size(),
                millis.size(),
                Figures.percentile(50, millis),
                slowest,
                failures.isEmpty() ? "" : "; " + failures.get(0));
    }
}
