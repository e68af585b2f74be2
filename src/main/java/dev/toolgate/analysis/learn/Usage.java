package dev.toolgate.analysis.learn;

import com.google.common.collect.ImmutableMultiset;
import com.google.common.collect.Multiset;
import com.google.common.collect.TreeMultiset;
import dev.toolgate.analysis.Recorded;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import java.util.HashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** What the Pods did at one host and port. */
final class Usage {
    /** The longest path that a manifest accepts. */
    private static final int MAX_PATH = 256;

    private final SortedMap<String, Multiset<String>> toolsByPath = new TreeMap<>();
    private final Map<String, Long> otherBodiesByPath = new HashMap<>();
    private final Map<String, Multiset<String>> faultsByPath = new HashMap<>();
    private long calls;
    private long tunnels;

    /** {@code tool} is the name to grant, if there is one. */
    void add(DecisionRecord record, @Nullable String tool, int times) {
        calls += times;
        if (record.path() == null) {
            tunnels += times;
            return;
        }
        String whole = WireText.toText(record.path());
        String path = whole.codePointCount(0, whole.length()) > MAX_PATH
                ? whole.substring(0, whole.offsetByCodePoints(0, MAX_PATH))
                : whole;
        if (Recorded.isOdd(record.decision())) {
            faultsByPath
                    .computeIfAbsent(path, unused -> TreeMultiset.create())
                    .add(String.valueOf(record.decision().detail()), times);
        }
        McpCall call = record.decision().mcp();
        if (call != null && path.startsWith("/")) {
            Multiset<String> tools = toolsByPath.computeIfAbsent(path, endpoint -> TreeMultiset.create());
            if (tool != null) {
                tools.add(tool, times);
            }
        } else if (Recorded.mayHaveBody(record)) {
            otherBodiesByPath.merge(path, (long) times, Long::sum);
        }
    }

    /** Whether the path may have been cut at the limit, and so must be matched as a prefix. */
    static boolean isPrefix(String path) {
        return path.codePointCount(0, path.length()) == MAX_PATH;
    }

    long calls() {
        return calls;
    }

    long tunnels() {
        return tunnels;
    }

    /** Each path at which MCP was spoken, with the calls of each tool there. */
    SortedMap<String, Multiset<String>> endpoints() {
        return toolsByPath;
    }

    Multiset<String> tools() {
        Multiset<String> all = TreeMultiset.create();
        toolsByPath.values().forEach(all::addAll);
        return all;
    }

    /** The errors of malformed calls to the MCP endpoints. A tool policy denies such calls whatever tools it lists. */
    Multiset<String> faults() {
        Multiset<String> faults = TreeMultiset.create();
        toolsByPath.keySet().forEach(path -> faults.addAll(faultsByPath.getOrDefault(path, ImmutableMultiset.of())));
        return faults;
    }

    /**
     * Counts non-MCP bodies, which a tool policy might deny. Those at an MCP endpoint are left out: they are the
     * client's replies to the server.
     */
    long otherBodies() {
        return otherBodiesByPath.entrySet().stream()
                .filter(path -> !toolsByPath.containsKey(path.getKey()))
                .mapToLong(Map.Entry::getValue)
                .sum();
    }

    /** Whether a tool policy on every path would still allow every recorded request. */
    boolean canBeClosed() {
        return otherBodies() == 0 && (tunnels == 0 || !toolsByPath.isEmpty());
    }
}
