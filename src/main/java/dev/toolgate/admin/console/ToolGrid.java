package dev.toolgate.admin.console;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import dev.toolgate.manifest.Pod;
import dev.toolgate.policy.decision.McpCall;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import org.jspecify.annotations.Nullable;

/** Counts the calls of each tool by each workload. A sandbox that invents names fills only its own workload's row. */
final class ToolGrid {
    static final int MAX_WORKLOADS = 200;
    static final int MAX_TOOLS = 64;

    /** {@code forgotten} is the number of rows that were evicted. */
    record View(List<RowView> rows, long forgotten, int maxTools) {}

    /** {@code others} are the calls of tools that came after the row was full. */
    record RowView(String workload, List<Cell> cells, Map<Category, Long> others) {}

    record Cell(String tool, Map<Category, Long> counts) {}

    private static final class Row {
        final Map<String, Tally> tools = new ConcurrentHashMap<>();
        final AtomicInteger slotsTaken = new AtomicInteger();
        final Tally others = new Tally();
        final CallSamples samples;

        Row(long since) {
            samples = new CallSamples(since);
        }

        Tally of(String tool) {
            Tally tally = tools.get(tool);
            if (tally == null && slotsTaken.get() < MAX_TOOLS) {
                tally = tools.computeIfAbsent(
                        tool, name -> slotsTaken.getAndIncrement() < MAX_TOOLS ? new Tally() : null);
            }
            return tally == null ? others : tally;
        }

        RowView read(String workload) {
            List<Cell> cells = tools.entrySet().stream()
                    .map(tool -> new Cell(tool.getKey(), tool.getValue().read()))
                    .toList();
            return new RowView(workload, cells, others.read());
        }
    }

    private final LongAdder forgotten = new LongAdder();
    private final Cache<String, Row> rows = Caffeine.newBuilder()
            .maximumSize(MAX_WORKLOADS)
            .executor(Runnable::run)
            .evictionListener((workload, row, cause) -> forgotten.increment())
            .build();

    /** A workload has a row from its first call of any kind, as its allow-list needs them all. */
    void add(Recent.Entry entry, @Nullable Pod pod, long now) {
        Row row = rows.getIfPresent(entry.workload());
        if (row == null) {
            row = rows.get(entry.workload(), name -> new Row(now));
        }
        McpCall call = entry.record().decision().mcp();
        if (call != null && call.tool() != null) {
            row.of(call.tool()).add(entry);
        }
        if (pod != null) {
            row.samples.add(pod, entry.record());
        }
    }

    /** Null if the workload has no row. */
    @Nullable
    CallSamples samples(String workload) {
        Row row = rows.getIfPresent(workload);
        return row == null ? null : row.samples;
    }

    View read() {
        return new View(
                rows.asMap().entrySet().stream()
                        .map(row -> row.getValue().read(row.getKey()))
                        .filter(row -> !row.cells().isEmpty())
                        .sorted(Comparator.comparing(RowView::workload))
                        .toList(),
                forgotten.sum(),
                MAX_TOOLS);
    }
}
