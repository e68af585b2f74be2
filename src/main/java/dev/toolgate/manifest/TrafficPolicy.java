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
        @Nullable List<TrafficRule> ingress)
        implements Policy {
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
}
