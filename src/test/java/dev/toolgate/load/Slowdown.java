package dev.toolgate.load;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.FutureTask;

/** Times a bystander's call alone and beside a load, in one run. */
final class Slowdown {
    private static final int MAX_RATIO = 10;
    private static final int WARM_UP_CALLS = 300;
    private static final int CALLS_ALONE = 200;
    private static final int REST_MILLIS = 10;

    /** A load is repeated until it has lasted this long. */
    private static final int MIN_LOAD_MILLIS = 5000;

    /** Keeps the bystander's own lines far below any limit on the log. */
    static final int MAX_CALLS = 2000;

    interface Action {
        void run() throws Exception;
    }

    private final MeasureSetup setup;
    private final Action call;
    private final List<Double> alone = new ArrayList<>();

    Slowdown(MeasureSetup setup, Action call) throws Exception {
        this.setup = setup;
        this.call = call;
        for (int i = 0; i < WARM_UP_CALLS; i++) {
            call.run();
        }
        while (alone.size() < CALLS_ALONE) {
            alone.add(time());
        }
    }

    private double time() throws Exception {
        Figures.sleep(REST_MILLIS);
        long start = System.nanoTime();
        call.run();
        return Figures.millisSince(start);
    }

    void beside(String what, Action load) throws Exception {
        FutureTask<Void> loading = inBackground(() -> {
            long start = System.nanoTime();
            do {
                load.run();
            } while (Figures.millisSince(start) < MIN_LOAD_MILLIS);
        });
        List<Double> beside = new ArrayList<>();
        do {
            beside.add(time());
        } while (!loading.isDone() && beside.size() < MAX_CALLS);
        loading.get();
        for (int percentile : List.of(50, 99)) {
            double usual = Figures.percentile(percentile, alone);
            double loaded = Figures.percentile(percentile, beside);
            setup.report(
                    loaded <= MAX_RATIO * usual,
                    "%s: percentile %d of %d other calls is %.1f ms, %.1f times the %.1f ms alone",
                    what,
                    percentile,
                    beside.size(),
                    loaded,
                    loaded / usual,
                    usual);
        }
    }

    static FutureTask<Void> inBackground(Action action) {
        FutureTask<Void> task = new FutureTask<>(() -> {
            action.run();
            return null;
        });
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
        return task;
    }
}
