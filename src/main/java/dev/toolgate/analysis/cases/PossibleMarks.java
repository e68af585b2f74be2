package dev.toolgate.analysis.cases;

import com.google.common.collect.Sets;
import dev.toolgate.analysis.SimulatedCall;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.policy.Snapshot;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The log does not say which marks a Pod had, so a replay tries those that it could have had. */
final class PossibleMarks {
    /** Up to this many, every combination is tried. With more, each is tried alone, and then all together. */
    private static final int MAX_COMBINED = 6;

    private final List<ToolGuard> guards;
    private final Map<Pod, Set<String>> byPod = new HashMap<>();

    PossibleMarks(Snapshot snapshot) {
        guards = snapshot.inventory()
                .all(ToolGuard.class)
                .filter(ToolGuard::leavesMarks)
                .toList();
    }

    /** The same call from the same Pod, with one mark or more. */
    Stream<SimulatedCall> variants(SimulatedCall call) {
        Pod pod = call.caller().pod();
        if (pod == null) {
            return Stream.empty();
        }
        Set<String> marks = byPod.computeIfAbsent(pod, this::leftOn);
        Stream<Set<String>> choices = marks.size() <= MAX_COMBINED
                ? Sets.powerSet(marks).stream().filter(some -> !some.isEmpty())
                : Stream.concat(marks.stream().map(Set::of), Stream.of(marks));
        return choices.map(some -> {
            Map<String, String> labels = new HashMap<>(pod.labels());
            some.forEach(name -> labels.put(Mark.PREFIX + name, "true"));
            return call.from(SimulatedCaller.imagined(
                    pod.namespace(), pod.name(), labels, call.caller().source()));
        });
    }

    private Set<String> leftOn(Pod pod) {
        return guards.stream()
                .filter(guard -> guard.governedNamespace().isEmpty()
                        || guard.governedNamespace().equals(pod.namespace()))
                .filter(guard -> guard.selector().ignoringMarks().selects(pod.labels()))
                .flatMap(guard -> guard.tools().stream())
                .flatMap(entry -> entry.marks().stream())
                .collect(Collectors.toSet());
    }
}
