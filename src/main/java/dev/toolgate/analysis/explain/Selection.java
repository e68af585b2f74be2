package dev.toolgate.analysis.explain;

import com.google.common.collect.Iterables;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Scope;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.policy.Snapshot;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * Whether one policy selects the caller.
 *
 * @param why the reason that it does not, or what is special about one that does
 */
public record Selection(
        String kind,
        String name,
        String location,
        boolean selects,
        @Nullable String why) {
    /** Those that select the Pod come first, in the order in which they are asked. */
    static List<Selection> all(Snapshot snapshot, Pod pod) {
        List<Selection> all = new ArrayList<>();
        Set<ObjectId> selecting = new HashSet<>();
        for (Policy policy :
                Iterables.<Policy>concat(snapshot.trafficPolicies(pod), snapshot.profiles(pod), snapshot.guards(pod))) {
            selecting.add(policy.id());
            all.add(of(
                    policy,
                    true,
                    policy.annotations().observing()
                            ? "it only observes: it denies, grants and changes nothing"
                            : policy instanceof TrafficPolicy traffic && traffic.isInherited()
                                    ? "its empty selector in the system namespace applies everywhere"
                                    : null));
        }
        snapshot.inventory()
                .all(Manifest.class)
                .filter(object -> !object.scopes().isEmpty() && !selecting.contains(object.id()))
                .map(object -> other(object, pod, snapshot.options().systemNamespace()))
                .sorted(Comparator.comparing((Selection other) -> !other.selects())
                        .thenComparing(Selection::kind)
                        .thenComparing(Selection::name))
                .forEach(all::add);
        return all;
    }

    private static Selection other(Manifest object, Pod pod, String systemNamespace) {
        ObjectId id = object.id();
        String governed =
                object instanceof InvalidObject broken ? broken.governedNamespace(systemNamespace) : id.namespace();
        if (!governed.isEmpty() && !governed.equals(pod.namespace())) {
            return of(object, false, "it is in another namespace");
        }
        if (id.isSandboxOfAnother(pod.name())) {
            return of(object, false, "it is about the Pod of its own name");
        }
        List<LabelSelector> selectors =
                object.scopes().stream().map(Scope::selector).toList();
        if (selectors.stream().anyMatch(selector -> selector.selects(pod.labels()))) {
            return of(
                    object,
                    true,
                    object instanceof InvalidObject
                            ? "it is invalid, and closes the hosts it names: "
                                    + object.problems().get(0)
                            : null);
        }
        LabelSelector.Requirement unmet = selectors.get(0).requirements().stream()
                .filter(requirement -> !requirement.holdsFor(pod.labels()))
                .findFirst()
                .orElseThrow();
        String value = pod.labels().get(unmet.key());
        String has = value == null ? "no such label" : unmet.key() + "=" + value;
        return of(object, false, "it wants " + describe(unmet) + ", and the Pod has " + has);
    }

    private static String describe(LabelSelector.Requirement requirement) {
        String key = requirement.key();
        String values = String.join(" or ", new TreeSet<>(requirement.values()));
        return switch (requirement.operator()) {
            case IN -> key + "=" + values;
            case NOT_IN -> key + " other than " + values;
            case EXISTS -> "a label " + key;
            case DOES_NOT_EXIST -> "no label " + key;
        };
    }

    private static Selection of(Manifest object, boolean selects, @Nullable String why) {
        ObjectId id = object.id();
        return new Selection(
                id.kind().toString(), id.qualifiedName(), object.location().toString(), selects, why);
    }
}
