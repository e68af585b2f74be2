package dev.toolgate.policy;

import com.google.common.collect.Streams;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.index.SelectorIndex;
import dev.toolgate.policy.profile.RuleIndexCache;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.pcollections.HashTreePSet;
import org.pcollections.PSet;

/** The policies of each kind, by the Pods they select. */
record Selectors(
        SelectorIndex<RuleIndexCache.CompiledProfile> profiles,
        SelectorIndex<TrafficPolicy> traffic,
        SelectorIndex<CompiledToolGuard> guards,
        SelectorIndex<InvalidObject> invalid,
        PSet<ObjectId> auditing,
        SelectorIndex<Policy> markReaders,
        PSet<ObjectId> usingMarks) {
    static final Selectors EMPTY = new Selectors(
            SelectorIndex.empty(),
            SelectorIndex.empty(),
            SelectorIndex.empty(),
            SelectorIndex.empty(),
            HashTreePSet.empty(),
            SelectorIndex.empty(),
            HashTreePSet.empty());

    /** The object's id must be free. */
    Selectors with(Manifest object, String systemNamespace) {
        ObjectId id = object.id();
        return new Selectors(
                object instanceof SecurityProfile profile
                        ? profiles.with(id, profile.selector(), new RuleIndexCache.CompiledProfile(profile))
                        : profiles,
                object instanceof TrafficPolicy policy
                        ? traffic.with(id, policy.governedNamespace(), policy.selector(), policy)
                        : traffic,
                object instanceof ToolGuard guard
                        ? guards.with(id, guard.selector(), new CompiledToolGuard(guard))
                        : guards,
                object instanceof InvalidObject broken && !broken.scopes().isEmpty()
                        ? invalid.with(id, broken.governedNamespace(systemNamespace), LabelSelector.EVERYTHING, broken)
                        : invalid,
                object instanceof SecurityProfile profile && profile.audits() ? auditing.plus(id) : auditing,
                object instanceof Policy policy
                                && policy.readsMarks()
                                && !policy.annotations().observing()
                        ? markReaders.with(
                                id,
                                policy.governedNamespace(),
                                policy.selector().ignoringMarks(),
                                policy)
                        : markReaders,
                usesMarks(object) ? usingMarks.plus(id) : usingMarks);
    }

    private static boolean usesMarks(Manifest object) {
        return (object instanceof Policy policy && policy.readsMarks())
                || (object instanceof ToolGuard guard && guard.leavesMarks());
    }

    Selectors without(ObjectId id) {
        return new Selectors(
                profiles.without(id),
                traffic.without(id),
                guards.without(id),
                invalid.without(id),
                auditing.minus(id),
                markReaders.without(id),
                usingMarks.minus(id));
    }

    Stream<Policy> selecting(Pod pod) {
        return Streams.concat(
                profiles.selecting(pod).stream().map(RuleIndexCache.CompiledProfile::profile),
                traffic.selecting(pod).stream(),
                guards.selecting(pod).stream().map(CompiledToolGuard::manifest));
    }

    List<Quarantine> quarantines(Pod pod) {
        return invalid.selecting(pod).stream()
                .sorted(Comparator.comparing(broken -> broken.id().toString()))
                .flatMap(broken -> broken.scopes().stream()
                        .filter(scope -> scope.selector().selects(pod.labels()))
                        .map(scope -> Quarantine.of(broken.id(), scope)))
                .toList();
    }
}
