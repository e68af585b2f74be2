package dev.toolgate.policy;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Scope;
import dev.toolgate.manifest.SecurityProfile;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** The Pods and policies in force at one moment. Immutable to its users, and safe to share between threads. */
public final class Snapshot {
    private static final String GLOBAL = "";
    private static final Comparator<SecurityProfile> CHAIN_ORDER = Comparator.comparingInt(SecurityProfile::priority)
            .thenComparing(SecurityProfile::created)
            .thenComparing(profile -> profile.id().name())
            .thenComparing(profile -> profile.id().namespace());

    /** A profile's selector and rules, with its place among all profiles. */
    private record Profile(int rank, LabelSelector selector, List<CompiledRule> rules) {}

    private final EngineOptions options;
    private final DestinationGuard guard;
    private final CallerPolicy unknownCaller;
    private final Map<InetAddress, Pod> pods = new HashMap<>();
    private final ListMultimap<String, Profile> profilesByNamespace = ArrayListMultimap.create();
    private final ListMultimap<String, Quarantine> quarantinesByNamespace = ArrayListMultimap.create();

    // Filled on first use, so a reload costs nothing for a Pod that stays silent. Only known Pods add entries.
    private final Map<InetAddress, CallerPolicy> callers = new ConcurrentHashMap<>();
    private final Map<List<Integer>, RuleIndex> indexesByRanks = new ConcurrentHashMap<>();

    private Snapshot(Collection<? extends Manifest> objects, EngineOptions options, DestinationGuard guard) {
        this.options = options;
        this.guard = guard;
        unknownCaller = new CallerPolicy(null, null, List.of(), options, guard);
        List<SecurityProfile> profiles = new ArrayList<>();
        Set<InetAddress> contested = new HashSet<>();
        for (Manifest object : objects) {
            if (object instanceof Pod pod) {
                for (InetAddress address : pod.addresses()) {
                    if (pods.put(address, pod) != null) {
                        contested.add(address);
                    }
                }
            } else if (object instanceof SecurityProfile profile) {
                profiles.add(profile);
            } else {
                for (Scope scope : object.scopes()) {
                    quarantinesByNamespace.put(object.id().namespace(), Quarantine.of(object.id(), scope));
                }
            }
        }
        contested.forEach(pods::remove);
        profiles.sort(CHAIN_ORDER);
        for (SecurityProfile profile : profiles) {
            List<CompiledRule> rules = profile.rules().stream()
                    .map(rule -> CompiledRule.of(profile.id(), rule))
                    .toList();
            profilesByNamespace.put(
                    profile.id().namespace(), new Profile(profilesByNamespace.size(), profile.selector(), rules));
        }
    }

    /** Compiles one version of each object. An {@link dev.toolgate.manifest.InvalidObject} closes its scope. */
    public static Snapshot of(Collection<? extends Manifest> objects, EngineOptions options, DestinationGuard guard) {
        return new Snapshot(objects, options, guard);
    }

    /** The policy for whoever connects from that address, known or not. */
    public CallerPolicy policyFor(InetAddress source) {
        CallerPolicy known = callers.get(source);
        if (known != null) {
            return known;
        }
        Pod pod = pods.get(source);
        return pod == null ? unknownCaller : callers.computeIfAbsent(source, address -> resolve(pod));
    }

    private CallerPolicy resolve(Pod pod) {
        List<Profile> selecting = inScope(profilesByNamespace, pod)
                .filter(profile -> profile.selector().selects(pod.labels()))
                .sorted(Comparator.comparingInt(Profile::rank))
                .toList();
        List<Quarantine> quarantines = inScope(quarantinesByNamespace, pod)
                .filter(quarantine -> quarantine.scope().selector().selects(pod.labels()))
                .toList();
        return new CallerPolicy(pod, selecting.isEmpty() ? null : indexOf(selecting), quarantines, options, guard);
    }

    private RuleIndex indexOf(List<Profile> profiles) {
        return indexesByRanks.computeIfAbsent(
                profiles.stream().map(Profile::rank).toList(),
                ranks -> new RuleIndex(profiles.stream()
                        .flatMap(profile -> profile.rules().stream())
                        .toList()));
    }

    private static <T> Stream<T> inScope(ListMultimap<String, T> byNamespace, Pod pod) {
        return Stream.concat(byNamespace.get(GLOBAL).stream(), byNamespace.get(pod.namespace()).stream());
    }
}
