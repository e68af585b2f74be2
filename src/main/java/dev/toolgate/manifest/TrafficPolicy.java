package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A TrafficPolicy or a GlobalTrafficPolicy. A null direction is not restricted; one with an empty list rejects
 * everything.
 *
 * @param created {@link Instant#MIN} when the manifest gives no creation time
 */
public record TrafficPolicy(
        ObjectId id,
        Location location,
        PolicyAnnotations annotations,
        Instant created,
        int priority,
        LabelSelector selector,
        @Nullable List<TrafficRule> egress,
        @Nullable List<TrafficRule> ingress,
        Reach reach)
        implements Policy {
    /** How the policy comes to apply to a Pod. */
    public enum Reach {
        /** As its kind and namespace say. */
        DECLARED,
        /** To every namespace, as it has an empty selector in the control plane's. */
        EVERYWHERE,
        /** The same, seen from a Pod of another namespace. It cannot allow what that Pod's own policies do not. */
        INHERITED
    }

    /** The order in which the policies that select one Pod are evaluated. */
    public static final Comparator<TrafficPolicy> ORDER = Comparator.comparingInt(TrafficPolicy::priority)
            .thenComparing(policy -> policy.selector().requirements().isEmpty())
            .thenComparing(TrafficPolicy::created)
            .thenComparing(policy -> policy.id().name())
            .thenComparing(policy -> policy.id().namespace());

    /** It rejects whatever it does not allow, so it applies to every host. */
    @Override
    public List<Scope> scopes() {
        return List.of(new Scope(selector, List.of(Domain.ANY)));
    }

    @Override
    public String governedNamespace() {
        return reach == Reach.DECLARED ? id.namespace() : "";
    }

    /** What the policy means where that is the control plane's namespace. */
    public TrafficPolicy under(String systemNamespace) {
        return new TrafficPolicy(
                id,
                location,
                annotations,
                created,
                priority,
                selector,
                under(egress, systemNamespace),
                under(ingress, systemNamespace),
                appliesEverywhere(id, selector, systemNamespace) ? Reach.EVERYWHERE : Reach.DECLARED);
    }

    public static boolean appliesEverywhere(ObjectId id, LabelSelector selector, String systemNamespace) {
        return id.kind() == Kind.TRAFFIC_POLICY
                && id.namespace().equals(systemNamespace)
                && selector.requirements().isEmpty();
    }

    public TrafficPolicy seenFrom(Pod pod) {
        return reach == Reach.EVERYWHERE && !pod.namespace().equals(id.namespace())
                ? new TrafficPolicy(
                        id,
                        location,
                        annotations,
                        created,
                        priority,
                        selector,
                        unlessEmpty(egress),
                        unlessEmpty(ingress),
                        Reach.INHERITED)
                : this;
    }

    public boolean isInherited() {
        return reach == Reach.INHERITED;
    }

    private static @Nullable List<TrafficRule> under(@Nullable List<TrafficRule> rules, String systemNamespace) {
        return rules == null
                ? null
                : rules.stream()
                        .map(rule -> rule.withServicesIn(systemNamespace))
                        .toList();
    }

    /** Upstream takes a direction with no rules for no restriction, so it must not cut off a whole cluster. */
    private static @Nullable List<TrafficRule> unlessEmpty(@Nullable List<TrafficRule> rules) {
        return rules == null || rules.isEmpty() ? null : rules;
    }
}
