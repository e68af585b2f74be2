package dev.toolgate.policy.profile;

import com.google.common.collect.ImmutableList;
import com.google.common.collect.MapMaker;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.policy.decision.RuleRef;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.ConcurrentMap;

/** Shares one index of rules among all callers that the same profiles select, from one snapshot to the next. */
public final class RuleIndexCache {
    /** One version of a profile, compiled. It is equal only to itself, which makes it a cheap key. */
    public static final class CompiledProfile {
        private final SecurityProfile profile;
        private final List<CompiledRule> rules;

        public CompiledProfile(SecurityProfile profile) {
            this.profile = profile;
            this.rules = profile.rules().stream()
                    .map(rule -> CompiledRule.of(profile, rule))
                    .toList();
        }

        public SecurityProfile profile() {
            return profile;
        }
    }

    private final ConcurrentMap<List<CompiledProfile>, RuleIndex> indexes =
            new MapMaker().weakValues().makeMap();

    public RuleIndex of(List<CompiledProfile> selecting) {
        return indexes.computeIfAbsent(
                ImmutableList.sortedCopyOf(
                        Comparator.comparing(compiled -> compiled.profile, SecurityProfile.ORDER), selecting),
                RuleIndexCache::index);
    }

    private static RuleIndex index(List<CompiledProfile> chain) {
        List<CompiledRule> rules = new ArrayList<>();
        List<TcpEntry> tcp = new ArrayList<>();
        for (CompiledProfile compiled : chain) {
            rules.addAll(compiled.rules);
            for (TcpRule rule : compiled.profile.tcpRules()) {
                tcp.add(new TcpEntry(
                        rules.size(), rule, new RuleRef(compiled.profile.id().qualifiedName(), rule.name())));
            }
        }
        return new RuleIndex(rules, List.copyOf(tcp));
    }
}
