package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.index.Inventory;
import java.net.InetAddress;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Decides whether one policy allows any call that another refuses. */
public final class Differ {
    public static final int MAX_CASES = 1_000_000;

    private final Version before;
    private final Version after;
    private final Budget budget;
    private final Search search;
    private final Findings findings;

    private Differ(Snapshot before, Snapshot after, BlockedAddresses blocked, int maxCases) {
        this.before = new Version(Line.Side.OLD, before, Map.of());
        this.after = new Version(Line.Side.NEW, after, Map.of());
        budget = new Budget(maxCases);
        search = new Search(this.before, this.after, blocked, budget);
        findings = search.findings;
    }

    /** Both snapshots must be valid, and have the same options and those blocked addresses. */
    public static DiffReport compare(Snapshot before, Snapshot after, BlockedAddresses blocked, int maxCases) {
        return new Differ(before, after, blocked, maxCases).compare(maxCases);
    }

    private DiffReport compare(int maxCases) {
        List<Policy> changed = search.changed();
        changed.forEach(this::otherFields);
        try {
            search.podsOf(ImmutableList.copyOf(Iterables.concat(changed, guardsOfLostSecrets())));
            List<Terms.Term> marks = new ArrayList<>(search.differingMarks());
            after.snapshot
                    .inventory()
                    .all(Pod.class)
                    .sorted(Comparator.comparing(Pod::key))
                    .forEach(pod -> marks.addAll(relabelled(pod)));
            marks(marks);
            movedPeers(before, after);
            movedPeers(after, before);
        } catch (Budget.Exhausted e) {
            findings.add(new Finding(
                    "the comparison stopped at its limit of " + maxCases
                            + " cases; split the change, or raise --max-cases",
                    null,
                    changed.stream().limit(1).map(this::line).toList()));
        }
        return new DiffReport(
                findings.list(), changed.stream().map(Policy::id).distinct().count(), List.of());
    }

    private Line line(Policy changed) {
        Policy current = after.policy(changed.id());
        return current == null ? before.line(changed) : after.line(current);
    }

    private void otherFields(Policy policy) {
        for (String field : Fingerprint.otherDifferences(
                before.policy(policy.id()), after.policy(policy.id()), Understood.FIELDS)) {
            findings.add(Finding.doubt(
                    "the field " + field + " differs, and diff does not know what it means", line(policy)));
        }
    }

    /** The guards that look for secrets, if a Secret has gone or has another value. */
    private List<Policy> guardsOfLostSecrets() {
        boolean lost = before.snapshot
                .inventory()
                .all(Secret.class)
                .anyMatch(was -> !(after.snapshot.inventory().get(was.id()) instanceof Secret is
                        && is.entries().equals(was.entries())));
        return before.policies().stream()
                .filter(policy -> lost
                        && policy instanceof ToolGuard guard
                        && guard.secrets().areLookedFor())
                .toList();
    }

    /**
     * A Pod in the files that keeps its name or its address is the same caller, whatever its labels are now. Returns
     * the marks that its calls leave under one version only.
     */
    private List<Terms.Term> relabelled(Pod is) {
        Inventory earlier = before.snapshot.inventory();
        List<Terms.Term> marks = new ArrayList<>();
        for (Manifest object : Stream.concat(
                        Stream.ofNullable(earlier.get(is.id())),
                        is.addresses().stream().flatMap(address -> Stream.ofNullable(earlier.owner(address))))
                .distinct()
                .toList()) {
            if (object instanceof Pod was
                    && !(was.id().equals(is.id()) && was.labels().equals(is.labels()))) {
                Search pass = search.supposing(
                        before,
                        after,
                        List.of("the Pod was " + DiffReport.describe(was)),
                        List.of(before.line(was), after.line(is)));
                List<Search> passes =
                        Stream.concat(Stream.of(pass), pass.onNodes()).toList();
                List<Mark> read = policies()
                        .flatMap(policy -> policy.selector().requirements().stream())
                        .map(LabelSelector.Requirement::key)
                        .filter(Mark::isLabel)
                        .distinct()
                        .map(label -> new Mark(label.substring(Mark.PREFIX.length()), "", Instant.EPOCH))
                        .toList();
                budget.choices(read, read.size())
                        .forEach(left -> passes.forEach(one -> one.compare(was.with(left), is.with(left))));
                marks.addAll(pass.differingMarks());
            }
        }
        return marks;
    }

    /** A mark that only one version leaves makes the same Pod two different ones from then on. */
    private void marks(List<Terms.Term> differing) {
        for (List<Terms.Term> marks : budget.choices(differing, differing.size())) {
            Map<String, Boolean> underOld = new TreeMap<>();
            marks.forEach(
                    mark -> underOld.put(Mark.PREFIX + mark.value(), mark.line().side() == Line.Side.OLD));
            if (marks.isEmpty() || underOld.size() < marks.size()) {
                continue;
            }
            budget.spendSteps(200 * policies().count());
            Search pass = search.supposing(
                    new Version(Line.Side.OLD, before.snapshot, underOld),
                    new Version(Line.Side.NEW, after.snapshot, Map.copyOf(Maps.transformValues(underOld, set -> !set))),
                    marks.stream()
                            .map(mark -> "the Pod has made a call that leaves " + mark.name() + " only under "
                                    + mark.line().side())
                            .toList(),
                    marks.stream().map(Terms.Term::line).toList());
            pass.podsOf(List.of(marks.get(0).part().policy()));
            pass.differingMarks().stream()
                    .filter(later -> differing.stream()
                            .noneMatch(known -> known.value().equals(later.value())
                                    && known.line().side() == later.line().side()))
                    .forEach(later -> findings.add(Finding.doubt(
                            later.name() + " turns on another mark that differs",
                            later.line(),
                            marks.get(0).line())));
        }
    }

    private Stream<Policy> policies() {
        return Stream.concat(before.policies().stream(), after.policies().stream());
    }

    /**
     * The proof holds whoever is behind a Service or in a workload, if that is the same under both versions. So in the
     * files, a new allow must gain no address, and an old reject must lose none.
     */
    private void movedPeers(Version version, Version other) {
        for (TrafficPolicy policy : Iterables.filter(version.policies(), TrafficPolicy.class)) {
            for (TrafficRule rule : Iterables.concat(
                    Traits.egress(policy), requireNonNullElse(policy.ingress(), List.<TrafficRule>of()))) {
                if (rule.allow() == (version.side == Line.Side.NEW)
                        && Stream.concat(rule.to().stream(), rule.from().stream())
                                .anyMatch(peer -> !addresses(other, peer).containsAll(addresses(version, peer)))) {
                    findings.add(Finding.doubt(
                            "a Service or workload that this rule names has other addresses in the files",
                            new Line(version.side, rule.location(), policy.id(), rule.name())));
                }
            }
        }
    }

    private static Set<InetAddress> addresses(Version version, Peer peer) {
        Inventory inventory = version.snapshot.inventory();
        Stream<InetAddress> addresses = peer instanceof Peer.Service service
                ? inventory.addressesOf(service)
                : peer instanceof Peer.Workload workload
                        ? inventory.all(Pod.class).filter(workload::includes).flatMap(pod -> pod.addresses().stream())
                        : Stream.empty();
        return addresses.collect(Collectors.toSet());
    }
}
