package dev.toolgate.load;

import com.google.common.math.Quantiles;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Locale;

/** Timing and statistics. */
final class Figures {
    private Figures() {}

    static double millisSince(long nanoTime) {
        return (System.nanoTime() - nanoTime) / 1e6;
    }

    static void sleep(long millis) {
        Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(millis));
    }

    static double percentile(int index, Collection<? extends Number> values) {
        return Quantiles.percentiles().index(index).compute(values);
    }

    /** The median, and then the least and greatest: {@code 12 (9–15)}. */
    static String spread(List<Double> values, String format) {
        return String.format(
                Locale.ROOT,
                format + " (" + format + "–" + format + ")",
                percentile(50, values),
                Collections.min(values),
                Collections.max(values));
    }
}
