package dev.toolgate.policy;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.MapMaker;
import dev.toolgate.manifest.SecurityProfile;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ConcurrentMap;

/** Shares one index of rules among all callers that the same profiles select, from one snapshot to the next. */
final class Chains {
    /** One version of a profile, compiled. It is equal only to itself, which makes it a cheap key. */
    static final class Link {
        private final SecurityProfile profile;
        private final List<CompiledRule> rules;

        Link(SecurityProfile profile) {
            this.profile = profile;
            this.rules = profile.rules().stream()
                    .map(rule -> CompiledRule.of(profile, rule))
                    .toList();
        }

        SecurityProfile profile() {
            return profile;
        }
    }

    private final ConcurrentMap<List<Link>, RuleIndex> indexes =
            new MapMaker().weakValues().makeMap();

    RuleIndex of(List<Link> selecting) {
        return indexes.computeIfAbsent(
                ImmutableList.sortedCopyOf(
                        Comparator.comparing(link -> link.profile, SecurityProfile.ORDER), selecting),
                chain -> new RuleIndex(
                        chain.stream().flatMap(link -> link.rules.stream()).toList()));
    }
}
