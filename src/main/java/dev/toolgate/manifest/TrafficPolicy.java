package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A TrafficPolicy or a GlobalTrafficPolicy. A direction that is null is left alone; one with no rules rejects all.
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
    /** The order in which the policies that select one Pod are asked. */
    public static final Comparator<TrafficPolicy> ORDER = Comparator.comparingInt(TrafficPolicy::priority)
            .thenComparing(policy -> policy.selector().requirements().isEmpty())
            .thenComparing(TrafficPolicy::created)
            .thenComparing(policy -> policy.id().name())
            .thenComparing(policy -> policy.id().namespace());

    /** What it does not allow it rejects, so it speaks about every host. */
    @Override
    public List<Scope> scopes() {
        return List.of(new Scope(selector, List.of(Domain.ANY)));
    }
}
