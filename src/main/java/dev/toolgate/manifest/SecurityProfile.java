package dev.toolgate.manifest;

import dev.toolgate.manifest.syntax.Location;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;

/**
 * A SecurityProfile, a GlobalSecurityProfile, or the rules of a Sandbox, which reach only the Pod of its name.
 *
 * @param created {@link Instant#MIN} when the manifest gives no creation time
 */
public record SecurityProfile(
        ObjectId id,
        Location location,
        PolicyAnnotations annotations,
        Instant created,
        int priority,
        LabelSelector selector,
        List<Rule> rules,
        List<TcpRule> tcpRules,
        List<Input> inputs,
        List<Audit> audit)
        implements Policy {

    /** The order in which the profiles that select one Pod run. */
    public static final Comparator<SecurityProfile> ORDER = Comparator.comparing(
                    (SecurityProfile profile) -> profile.id().kind() == Kind.SANDBOX)
            .thenComparingInt(SecurityProfile::priority)
            .thenComparing(SecurityProfile::created)
            .thenComparing(profile -> profile.id().name())
            .thenComparing(profile -> profile.id().namespace());

    @Override
    public List<Scope> scopes() {
        return List.of(Scope.of(selector, tcpRules.isEmpty() ? rules : List.of())); // any host may have such an address
    }

    public boolean audits() {
        return !audit.isEmpty()
                || rules.stream().anyMatch(rule -> !rule.actions().audit().isEmpty());
    }
}
