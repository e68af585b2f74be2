package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import com.google.common.collect.Streams;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.guard.CompiledToolGuard;
import dev.toolgate.policy.guard.HeldSecrets;
import dev.toolgate.policy.input.CallerContext;
import dev.toolgate.policy.profile.CompiledRule;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that one version says about one Pod. */
final class View {
    /**
     * A rule, a TCP rule, a traffic rule or a guard.
     *
     * @param print equal for two parts only if they have the same effect
     */
    record Part(Policy policy, Object written, Line line, String print) {
        List<Match> matches() {
            return written instanceof Rule rule
                    ? rule.match()
                    : written instanceof ToolGuard guard ? guard.match() : List.of();
        }

        Stream<Domain> domains() {
            return written instanceof TrafficRule rule
                    ? Traits.domains(rule)
                    : matches().stream().flatMap(match -> match.domains().stream());
        }

        boolean enforced() {
            return !policy.annotations().observing();
        }

        boolean isRule(Predicate<Rule> test) {
            return written instanceof Rule rule && test.test(rule);
        }

        /** The same in both versions, for as long as nothing is renamed. */
        String name() {
            return line.what();
        }
    }

    /** Providers are told of the Pod, expressions can read it, and a reference can be to its namespace. */
    private static final Pattern READS_POD = Pattern.compile("pod|\\{\\{|HttpCallout|FromProvider|Reference");

    final Version version;
    final Pod pod;
    final List<Part> chain = new ArrayList<>();
    final List<Part> guards = new ArrayList<>();
    final List<Part> egress = new ArrayList<>();
    final List<TrafficPolicy> traffic;

    /** With the Secrets that neither version has: they are seldom kept beside a policy. */
    final Snapshot real;

    final Snapshot model;

    private final boolean relabelled;
    private final Map<String, Part> byName = new HashMap<>();

    View(Version version, Pod pod, Version other, Pod otherPod, Model rewriter) {
        this.version = version;
        this.pod = pod;
        relabelled = !pod.equals(otherPod);
        Snapshot snapshot = version.snapshot;
        traffic = snapshot.trafficPolicies(pod).stream()
                .filter(policy -> policy.egress() != null)
                .toList();
        for (SecurityProfile profile : snapshot.profiles(pod)) {
            String context = profile.id() + Fingerprint.of(profile.annotations().observing()) + version.data(profile);
            profile.rules().forEach(rule -> add(chain, profile, rule, rule.location(), "rule " + rule.name(), context));
            profile.tcpRules()
                    .forEach(rule -> add(chain, profile, rule, rule.location(), "TCP rule " + rule.name(), context));
            for (Reference reference : Version.secrets(profile).toList()) {
                ObjectId id = reference.from(pod);
                if (snapshot.inventory().get(id) == null
                        && other.snapshot.inventory().get(id) == null) {
                    snapshot = snapshot.with(
                            new Secret(id, Pod.COMMAND_LINE, Maps.toMap(Secret.KEYS, key -> "assumed-credential")));
                }
            }
        }
        snapshot.guards(pod).forEach(guard -> add(guards, guard, guard, guard.location(), "", ""));
        for (TrafficPolicy policy : traffic) {
            Traits.egress(policy).forEach(rule -> add(egress, policy, rule, rule.location(), rule.name(), ""));
        }
        real = snapshot;
        model = snapshot.only(snapshot.selecting(pod).map(rewriter::of).toList());
    }

    private void add(List<Part> parts, Policy policy, Object written, Location location, String name, String context) {
        String print = written instanceof TrafficRule rule
                ? Fingerprint.of(List.of(
                        rule.allow(), rule.from(), rule.to(), rule.ports(), ((TrafficPolicy) policy).isInherited()))
                : context + Fingerprint.of(written);
        Part part =
                new Part(policy, written, new Line(version.side, location, policy.id(), name), print + podFacts(print));
        parts.add(part);
        byName.put(part.name(), part);
    }

    /** What that part of a policy could read of the Pod, if the Pod differs between the versions. */
    String podFacts(String print) {
        return relabelled && READS_POD.matcher(print).find()
                ? pod.id()
                        + Fingerprint.of(
                                Maps.filterKeys(pod.labels(), key -> !Mark.isLabel(key) || print.contains("mark")))
                : "";
    }

    Stream<Part> parts() {
        return Streams.concat(chain.stream(), guards.stream(), egress.stream());
    }

    @Nullable
    Part named(String name) {
        return byName.get(name);
    }

    /** The rule as written, for a rule of either snapshot. */
    Part part(CompiledRule rule) {
        return requireNonNull(named(rule.profile().id() + ", rule " + rule.ref().rule()));
    }

    Part part(CompiledToolGuard guard) {
        return requireNonNull(named(guard.manifest().id().toString()));
    }

    /** The part that a decision names. */
    @Nullable
    Part part(@Nullable RuleRef ref) {
        if (ref == null) {
            return null;
        }
        List<String> names = CompiledToolGuard.isGuard(ref)
                ? List.of(", rule " + ref.rule(), "")
                : List.of(", rule " + ref.rule(), ", TCP rule " + ref.rule(), ", " + ref.rule());
        return names.stream()
                .flatMap(name -> Stream.of(Kind.values())
                        .flatMap(kind -> Stream.ofNullable(named(kind + " " + ref.profile() + name))))
                .findFirst()
                .orElse(null);
    }

    /** The credentials that the Pod's guards would know in a message. */
    Set<String> heldSecrets() {
        Snapshot snapshot = version.snapshot;
        return Set.copyOf(HeldSecrets.values(
                new CallerContext(pod, SimulatedCaller.NOWHERE, snapshot.inventory(), snapshot.options()),
                snapshot.profiles(pod).stream()));
    }
}
