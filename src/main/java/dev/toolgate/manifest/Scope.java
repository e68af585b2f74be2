package dev.toolgate.manifest;

import java.util.List;

/** The callers that a policy selects within its namespace, and the hosts it names. */
public record Scope(LabelSelector selector, List<Domain> domains) {
    /** A policy that names no host could have been about any. */
    static Scope of(LabelSelector selector, List<Rule> rules) {
        List<Domain> domains = rules.stream()
                .flatMap(rule -> rule.match().stream())
                .flatMap(match -> match.domains().stream())
                .distinct()
                .toList();
        return new Scope(selector, domains.isEmpty() ? List.of(Domain.ANY) : domains);
    }
}
