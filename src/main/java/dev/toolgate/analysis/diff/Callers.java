package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Multimaps;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.TrafficPolicy;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/** Finds one Pod for each set of policies that can select a Pod together. */
final class Callers {
    /** A selector as one version applies it. A {@code bystander} cannot make a call looser by selecting its Pod. */
    private record Test(
            ObjectId id, String namespace, List<LabelSelector.Requirement> requirements, boolean bystander) {}

    /** The labels chosen so far, and the tests that can still hold with them. */
    private record Partial(PMap<String, String> labels, BitSet alive) {}

    private final Version before;
    private final Version after;
    private final Budget budget;
    private final List<Policy> changed;
    private final List<Test> tests = new ArrayList<>();

    /** {@code changed} holds both versions of each policy that differs. */
    Callers(Version before, Version after, List<Policy> changed, Budget budget) {
        this.before = before;
        this.after = after;
        this.changed = changed;
        this.budget = budget;
        Set<ObjectId> ids = changed.stream().map(Policy::id).collect(Collectors.toSet());
        Predicate<Policy> bystander = bystanders();
        for (Version version : List.of(before, after)) {
            for (Policy policy : version.policies()) {
                if (ids.contains(policy.id())) {
                    add(policy, version, false);
                } else if (version == before) {
                    add(policy, version, bystander.test(policy));
                }
            }
        }
    }

    /** One Pod of each class among those that the policy selects, whatever their marks. */
    void selectedBy(Policy policy, Consumer<Pod> action) {
        Test anchor = new Test(
                policy.id(),
                policy.governedNamespace(),
                policy.selector().requirements().stream()
                        .filter(one -> !before.marks.containsKey(one.key()))
                        .toList(),
                false);
        ListMultimap<String, Test> byNamespace = Multimaps.index(tests, Test::namespace);
        Set<String> namespaces = new TreeSet<>(Set.of(anchor.namespace()));
        if (anchor.namespace().isEmpty()) {
            // A policy of the system namespace is inherited elsewhere, and a Secret may be found by the Pod's
            // namespace.
            Stream.of(before, after)
                    .flatMap(version -> version.snapshot.inventory().all(Manifest.class))
                    .filter(object -> !(object instanceof Pod))
                    .forEach(object -> namespaces.add(object.id().namespace()));
            namespaces.addAll(byNamespace.keySet());
            namespaces.add(Samples.other("any-namespace", namespaces));
            namespaces.remove("");
        }
        budget.spendSteps(tests.size());
        for (String namespace : namespaces) {
            List<Test> inScope = ImmutableList.copyOf(
                    Iterables.concat(List.of(anchor), byNamespace.get(""), byNamespace.get(namespace)));
            Set<String> names = inScope.stream()
                    .filter(test -> test.id().kind() == Kind.SANDBOX)
                    .map(test -> test.id().name())
                    .collect(Collectors.toCollection(TreeSet::new));
            for (String name : Iterables.concat(List.of(Samples.other("any-pod", names)), names)) {
                if (!anchor.id().isSandboxOfAnother(name)) {
                    for (Partial found : classes(inScope.stream()
                            .filter(test -> !test.id().isSandboxOfAnother(name))
                            .toList())) {
                        action.accept(new Pod(namespace, name, found.labels(), Set.of(), Pod.COMMAND_LINE));
                    }
                }
            }
        }
    }

    private void add(Policy policy, Version version, boolean bystander) {
        Map<Boolean, List<LabelSelector.Requirement>> byFixed = policy.selector().requirements().stream()
                .collect(Collectors.partitioningBy(one -> version.marks.containsKey(one.key())));
        if (new LabelSelector(requireNonNull(byFixed.get(true))).selects(version.labels(Map.of()))) {
            tests.add(new Test(policy.id(), policy.governedNamespace(), requireNonNull(byFixed.get(false)), bystander));
        }
        if (policy instanceof TrafficPolicy traffic) {
            Traits.egress(traffic).stream()
                    .flatMap(rule -> rule.from().stream())
                    .forEach(peer -> {
                        if (peer instanceof Peer.Workload own) {
                            tests.add(new Test(
                                    policy.id(), own.namespace(), own.selector().requirements(), false));
                        }
                    });
        }
    }

    /** Without this, policies that each select on a label of their own would double the classes one by one. */
    private Predicate<Policy> bystanders() {
        boolean needsThird = Stream.concat(before.policies().stream(), after.policies().stream())
                .flatMap(Traits::rules)
                .anyMatch(rule -> Traits.passesOddVersions(rule)
                        || (rule.actions().tls() != null
                                && changed.stream()
                                        .anyMatch(policy -> Traits.reachesAnyHost(policy)
                                                || meet(
                                                        rule.match().stream()
                                                                .flatMap(match -> match.domains().stream()),
                                                        Traits.domains(policy).toList()))));
        boolean anyHost = changed.stream().anyMatch(Traits::reachesAnyHost);
        boolean independent = changed.stream()
                .allMatch(policy -> (policy instanceof TrafficPolicy || Traits.onlyRestricts(policy))
                        && Traits.rules(policy).noneMatch(Traits::edits));
        List<Domain> domains =
                changed.stream().flatMap(Traits::domains).distinct().toList();
        List<Domain> wildcards = changed.stream()
                .filter(policy -> !(policy instanceof TrafficPolicy))
                .flatMap(Traits::domains)
                .filter(domain -> domain.suffix() != null)
                .toList();
        List<Domain> names = domains.stream()
                .filter(domain -> domain.exactName().isPresent())
                .toList();
        return policy -> {
            budget.spendSteps(domains.size());
            if (needsThird) {
                return false;
            }
            boolean apart = !anyHost && !Traits.reachesAnyHost(policy) && !meet(Traits.domains(policy), domains);
            // A wildcard holds at a bare address only through the exact names that some policy has.
            return apart
                    || (independent
                            && Traits.onlyRestricts(policy)
                            && !meet(Traits.domains(policy), wildcards)
                            && !meet(Traits.domains(policy).filter(domain -> domain.suffix() != null), names));
        };
    }

    private static boolean meet(Stream<Domain> some, List<Domain> others) {
        return some.anyMatch(one -> others.stream().anyMatch(other -> Hosts.mayShareHost(one, other)));
    }

    /** Decides one label after another. The first test must hold. */
    private List<Partial> classes(List<Test> inScope) {
        ListMultimap<String, Map.Entry<Integer, LabelSelector.Requirement>> byKey =
                MultimapBuilder.linkedHashKeys().arrayListValues().build();
        BitSet all = new BitSet();
        BitSet bystanders = new BitSet();
        for (int i = 0; i < inScope.size(); i++) {
            all.set(i);
            bystanders.set(i, inScope.get(i).bystander());
            for (LabelSelector.Requirement requirement : inScope.get(i).requirements()) {
                byKey.put(requirement.key(), Map.entry(i, requirement));
            }
        }
        budget.spendSteps(inScope.size());
        List<Partial> classes = List.of(new Partial(HashTreePMap.empty(), all));
        for (String key : byKey.keySet()) {
            ListMultimap<BitSet, Partial> refined =
                    MultimapBuilder.linkedHashKeys().arrayListValues().build();
            for (Map<String, String> label : values(key, byKey.get(key).stream().map(Map.Entry::getValue))) {
                BitSet failed = new BitSet();
                for (Map.Entry<Integer, LabelSelector.Requirement> entry : byKey.get(key)) {
                    if (!failed.get(0) && !entry.getValue().holdsFor(label)) {
                        failed.set(entry.getKey());
                    }
                }
                budget.spendSteps(byKey.get(key).size() / 16);
                for (Partial partial : failed.get(0) ? List.<Partial>of() : classes) {
                    Partial next = new Partial(partial.labels().plusAll(label), without(partial.alive(), failed));
                    // Of Pods that differ only in bystanders, the one with fewer is allowed all that the other is.
                    List<Partial> alike = refined.get(without(next.alive(), bystanders));
                    budget.spendSteps(20L + alike.size());
                    if (alike.stream()
                            .noneMatch(
                                    kept -> without(kept.alive(), next.alive()).isEmpty())) {
                        alike.removeIf(
                                kept -> without(next.alive(), kept.alive()).isEmpty());
                        alike.add(next);
                        budget.spendCase();
                    }
                }
            }
            classes = List.copyOf(refined.values());
        }
        return ImmutableList.sortedCopyOf(
                Comparator.comparingInt(partial -> partial.labels().size()), classes);
    }

    /** The label absent, with each value that a selector names, and with another. A mark has only one value. */
    private static List<Map<String, String>> values(String key, Stream<LabelSelector.Requirement> requirements) {
        Set<String> values =
                requirements.flatMap(one -> one.values().stream()).collect(Collectors.toCollection(TreeSet::new));
        values.add(Samples.other("other", values));
        return Stream.concat(
                        Stream.of(Map.<String, String>of()),
                        (Mark.isLabel(key) ? Stream.of("true") : values.stream()).map(value -> Map.of(key, value)))
                .toList();
    }

    private static BitSet without(BitSet some, BitSet others) {
        BitSet rest = (BitSet) some.clone();
        rest.andNot(others);
        return rest;
    }
}
