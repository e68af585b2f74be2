package dev.toolgate.manifest;

import java.time.Instant;
import java.util.List;

/**
 * A SecurityProfile or a GlobalSecurityProfile.
 *
 * @param created {@link Instant#MIN} when the manifest gives no creation time
 */
public record SecurityProfile(
        ObjectId id,
        Location location,
        Marks marks,
        Instant created,
        int priority,
        LabelSelector selector,
        List<Rule> rules,
        List<Input> inputs,
        List<Audit> audit)
        implements Policy {

    @Override
    public List<Scope> scopes() {
        return List.of(Scope.of(selector, rules));
    }

    public boolean audits() {
        return !audit.isEmpty()
                || rules.stream().anyMatch(rule -> !rule.actions().audit().isEmpty());
    }
}
