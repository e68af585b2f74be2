package dev.toolgate.analysis.check;

import com.google.common.collect.ImmutableList;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.SecurityProfile;
import java.util.ArrayList;
import java.util.List;

/**
 * One domain of one entry of a rule's {@code match}.
 *
 * @param position the rule's index among the rules of all profiles, in the order in which they run
 */
record RuleTarget(SecurityProfile profile, Rule rule, int position, Match match, DestinationSet destinations) {

    /** The targets of each rule, in the order in which the rules run. */
    static List<List<RuleTarget>> of(List<SecurityProfile> profiles) {
        List<List<RuleTarget>> rules = new ArrayList<>();
        for (SecurityProfile profile : ImmutableList.sortedCopyOf(SecurityProfile.ORDER, profiles)) {
            for (Rule rule : profile.rules()) {
                int position = rules.size();
                rules.add(rule.match().stream()
                        .flatMap(match -> match.domains().stream()
                                .map(domain ->
                                        new RuleTarget(profile, rule, position, match, DestinationSet.of(domain))))
                        .toList());
            }
        }
        return rules;
    }

    Callers callers() {
        return Callers.of(profile);
    }

    Actions actions() {
        return rule.actions();
    }

    boolean isEnforced() {
        return !profile.annotations().observing();
    }

    /** Whether the rule refuses all that it matches. */
    boolean blocks() {
        return actions().block() != null && !actions().bypass();
    }

    void addTo(ScopeIndex<RuleTarget> index) {
        index.add(callers(), destinations, this);
    }

    void report(Findings findings, Code code, String predicate, String consequence, String fix) {
        findings.add(code, profile, rule.location(), "rule " + rule.name() + " " + predicate, consequence, fix);
    }
}
