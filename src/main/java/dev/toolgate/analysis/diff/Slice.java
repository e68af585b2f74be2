package dev.toolgate.analysis.diff;

import com.google.common.collect.Iterables;
import com.google.common.collect.Sets;
import dev.toolgate.enforce.Forecast;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Rule;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.state.StateStore;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/**
 * What the model of one version says about one Pod and one destination.
 *
 * @param tls what becomes of a tunnel with TLS
 * @param parts the enforced rules and guards that name the destination
 * @param print equal for two reachable slices only if every request gets the same verdict and terms in both
 */
record Slice(View view, Target target, CallerPolicy policy, Forecast tls, List<View.Part> parts, List<Object> print) {
    static Slice of(View view, Target target, CallerPolicy policy, Budget budget) {
        Forecast tls = Call.bare(target, "https").run(view.pod, policy, StateStore.NONE, budget);
        List<View.Part> parts = new ArrayList<>();
        List<Object> print =
                new ArrayList<>(List.of(target.host().isStdio(), tls.request() == null ? Call.reason(tls) : ""));
        Set<Host> aliases = tls.aliases();
        boolean ended = false;
        for (View.Part part : isReachable(tls) ? Iterables.concat(view.chain, view.guards) : List.<View.Part>of()) {
            if (!part.enforced() || (ended && !(part.written() instanceof ToolGuard))) {
                continue;
            }
            if (part.written() instanceof TcpRule rule && rule.matches(tls.address(), target.port())) {
                ended = true;
                print.add(part.print());
            }
            for (int i = 0; i < part.matches().size(); i++) {
                Match match = part.matches().get(i);
                boolean named = names(match, Set.of(target.host()));
                if (named || names(match, aliases)) {
                    print.add(List.of(
                            part.print(),
                            i,
                            named,
                            match.ports().isEmpty() || match.ports().contains(target.port())));
                    parts.add(part);
                }
            }
        }
        budget.spendSteps(view.chain.size() / 4);
        return new Slice(
                view,
                target,
                policy,
                tls,
                parts.stream().filter(Sets.newIdentityHashSet()::add).toList(),
                print);
    }

    boolean isReachable() {
        return isReachable(tls);
    }

    Forecast run(Call call, Budget budget) {
        return call.run(view.pod, policy, StateStore.NONE, budget);
    }

    /** The domains by which only one of two slices names the destination. Each is a way of its own to be looser. */
    Set<String> namedOtherwise(Slice other) {
        return Sets.symmetricDifference(naming(), other.naming()).immutableCopy();
    }

    private Set<String> naming() {
        return parts.stream()
                .flatMap(part -> part.domains()
                        .filter(domain -> domain.matches(target.host()))
                        .map(domain -> part.name() + " " + domain.text()))
                .collect(Collectors.toSet());
    }

    boolean has(Predicate<Rule> test) {
        return parts.stream().anyMatch(part -> part.isRule(test));
    }

    private static boolean isReachable(Forecast forecast) {
        EgressVerdict egress = forecast.egress();
        return egress != null && egress.allowed();
    }

    private static boolean names(Match match, Set<Host> hosts) {
        for (Host host : hosts) {
            for (Domain domain : match.domains()) {
                if (domain.matches(host)) {
                    return true;
                }
            }
        }
        return false;
    }
}
