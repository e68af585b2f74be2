package dev.toolgate.manifest;

import java.util.List;
import java.util.stream.Stream;

/** The callers that a policy selects within its namespace, and the hosts it names. */
public record Scope(LabelSelector selector, List<Domain> domains) {
    public static final Scope EVERYTHING = new Scope(LabelSelector.EVERYTHING, List.of(Domain.ANY));

    /** A policy that names no host is taken to apply to all. */
    static Scope of(LabelSelector selector, List<Rule> rules) {
        return ofMatches(selector, rules.stream().flatMap(rule -> rule.match().stream()));
    }

    static Scope ofMatches(LabelSelector selector, Stream<Match> matches) {
        List<Domain> domains =
                matches.flatMap(match -> match.domains().stream()).distinct().toList();
        return new Scope(selector, domains.isEmpty() ? List.of(Domain.ANY) : domains);
    }
}
