package dev.toolgate.bench;

import com.google.common.math.Quantiles;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.function.ToDoubleFunction;
import java.util.stream.DoubleStream;

/** What one contender did in one round. Times are in microseconds, and latency is at {@code rate}. */
record Sample(double callsPerSecond, double cpuPerCall, double rate, double median, double p99, double resident) {
    /** The median of the rounds, with their least and greatest. */
    static String spread(double[] values, String format) {
        DoubleSummaryStatistics range = DoubleStream.of(values).summaryStatistics();
        return String.format(
                Locale.ROOT,
                format + " (" + format + "–" + format + ")",
                Quantiles.median().compute(values),
                range.getMin(),
                range.getMax());
    }

    static String spread(List<Sample> rounds, ToDoubleFunction<Sample> figure, String format) {
        return spread(rounds.stream().mapToDouble(figure).toArray(), format);
    }
}
