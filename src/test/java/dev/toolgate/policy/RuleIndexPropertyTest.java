package dev.toolgate.policy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.policy.decision.HeaderChange;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import net.jqwik.api.Arbitraries;
import net.jqwik.api.Arbitrary;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.Provide;

class RuleIndexPropertyTest {
    /** Each rule is a list of match entries, and each of those a list of domains. It removes the header r + its index. */
    @Property(seed = "20260131", tries = 300)
    void theIndexRunsTheSameRulesAsANaiveScan(
            @ForAll("rules") List<List<List<String>>> rules, @ForAll("hosts") List<String> hosts) {
        CallerPolicy policy = Policies.policy(Policies.profile(IntStream.range(0, rules.size())
                .mapToObj(i -> rule("r" + i, rules.get(i)))
                .toArray(String[]::new)));

        for (String host : hosts) {
            List<String> scanned = IntStream.range(0, rules.size())
                    .filter(i -> rules.get(i).stream().flatMap(List::stream).anyMatch(domain -> names(domain, host)))
                    .mapToObj(i -> "r" + i)
                    .toList();
            assertThat(Policies.get(policy, host, "/").changes())
                    .extracting(HeaderChange::name)
                    .isEqualTo(scanned);
        }
    }

    @Provide
    Arbitrary<List<List<List<String>>>> rules() {
        Arbitrary<String> domains =
                Arbitraries.oneOf(name(), name().map(name -> "*." + name), Arbitraries.of("*", "10.0.0.7"));
        return domains.list()
                .ofMinSize(1)
                .ofMaxSize(3)
                .list()
                .ofMinSize(1)
                .ofMaxSize(2)
                .list()
                .ofMaxSize(12);
    }

    @Provide
    Arbitrary<List<String>> hosts() {
        return Arbitraries.oneOf(name(), name(), Arbitraries.just("10.0.0.7"))
                .list()
                .ofSize(10);
    }

    /** Few labels, one of which ends in another, so that names often meet and nearly meet. */
    private static Arbitrary<String> name() {
        return Arbitraries.of("a", "b", "ab").list().ofMinSize(1).ofMaxSize(3).map(labels -> String.join(".", labels));
    }

    private static boolean names(String domain, String host) {
        return host.matches(domain.replace(".", "\\.").replace("*", ".+"));
    }

    private static String rule(String name, List<List<String>> entries) {
        String match = entries.stream()
                .map(domains -> "domains: ['" + String.join("', '", domains) + "']")
                .collect(Collectors.joining("}, {"));
        return Policies.rule(name, match, "headerManipulation: {remove: [" + name + "]}");
    }
}
