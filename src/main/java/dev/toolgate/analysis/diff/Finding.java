package dev.toolgate.analysis.diff;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import dev.toolgate.manifest.Pod;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One way in which the new policy is looser, or may be. Its texts quote the manifests, so they are not yet safe to show.
 *
 * @param example null for a doubt, which no replayed call bears out
 * @param lines those responsible
 */
record Finding(String summary, @Nullable Example example, List<Line> lines) {
    /**
     * A call that was replayed under both versions.
     *
     * @param givens what else must be so
     * @param explain the flags of {@code toolgate explain} that reproduce it; empty if none can
     */
    record Example(Pod pod, String call, List<String> givens, String before, String after, List<String> explain) {}

    static Finding doubt(String summary, Line... lines) {
        return new Finding(summary, null, List.of(lines));
    }

    /** This finding where it rests on more. */
    Finding restingOn(List<String> givens, List<Line> causes) {
        return new Finding(
                summary,
                example == null
                        ? null
                        : new Example(
                                example.pod(),
                                example.call(),
                                ImmutableList.copyOf(Iterables.concat(givens, example.givens())),
                                example.before(),
                                example.after(),
                                example.explain()),
                Stream.concat(lines.stream(), causes.stream())
                        .distinct()
                        .sorted(Comparator.comparing(Line::side))
                        .toList());
    }
}
