package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.Fingerprint;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TokenTransformation;
import dev.toolgate.policy.Snapshot;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The old or the new policy. */
final class Version {
    final Line.Side side;
    final Snapshot snapshot;

    /** The marks that every Pod has, or lacks, in this version whatever it has in the other. */
    final Map<String, Boolean> marks;

    private final Map<ObjectId, Policy> policies = new TreeMap<>(Comparator.comparing(ObjectId::toString));
    private final ListMultimap<String, Manifest> dataByName = ArrayListMultimap.create();
    private final Map<ObjectId, String> prints = new HashMap<>();

    Version(Line.Side side, Snapshot snapshot, Map<String, Boolean> marks) {
        this.side = side;
        this.snapshot = snapshot;
        this.marks = marks;
        snapshot.inventory().all(Manifest.class).forEach(object -> {
            if (object instanceof Policy policy) {
                policies.put(policy.id(), policy);
            } else if (object instanceof Secret || object instanceof ConfigMap) {
                dataByName.put(object.id().name(), object);
            }
        });
    }

    Collection<Policy> policies() {
        return policies.values();
    }

    @Nullable
    Policy policy(ObjectId id) {
        return policies.get(id);
    }

    /** Whether the other version has that policy too, and it selects the same Pods and says the same there. */
    boolean shares(Policy policy, Version other) {
        return other.policies.containsKey(policy.id())
                && (marks.isEmpty()
                        || !(policy.readsMarks() || print(policy.id()).contains(Mark.PREFIX)))
                && print(policy.id()).equals(other.print(policy.id()));
    }

    /** All that a policy says, with the ConfigMaps that it reads and the keys of its Secrets. */
    String print(ObjectId id) {
        return prints.computeIfAbsent(id, unused -> {
            Policy policy = requireNonNull(policies.get(id));
            return Fingerprint.of(policy) + (policy instanceof SecurityProfile profile ? data(profile) : "");
        });
    }

    /** What the profile's rules read besides the request. */
    String data(SecurityProfile profile) {
        return inputs(profile) + print(secrets(profile));
    }

    String inputs(SecurityProfile profile) {
        return Fingerprint.of(profile.inputs())
                + print(profile.inputs().stream().flatMap(input -> Stream.ofNullable(input.configMap())));
    }

    private String print(Stream<Reference> references) {
        return references
                .flatMap(reference -> dataByName.get(reference.name()).stream())
                .map(data -> data instanceof Secret secret
                        ? secret.id() + Fingerprint.of(secret.entries().keySet())
                        : Fingerprint.of(data))
                .sorted()
                .collect(Collectors.joining());
    }

    static Stream<Reference> secrets(SecurityProfile profile) {
        return profile.rules().stream()
                .flatMap(rule -> Stream.ofNullable(rule.actions().token()))
                .flatMap(token -> token.source() instanceof TokenTransformation.FromSecret from
                        ? Stream.of(from.secret())
                        : Stream.empty());
    }

    /** The labels of a Pod, as this version sees them. */
    Map<String, String> labels(Map<String, String> common) {
        Map<String, String> labels = new TreeMap<>(common);
        marks.forEach((label, set) -> labels.compute(label, (key, value) -> set ? "true" : null));
        return labels;
    }

    Line line(Manifest object) {
        return new Line(side, object.location(), object.id(), "");
    }
}
