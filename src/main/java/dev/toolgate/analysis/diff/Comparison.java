package dev.toolgate.analysis.diff;

import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.decision.Reason;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Compares what two versions allow one Pod, destination by destination. */
final class Comparison {
    private final Search search;
    private final View before;
    private final View after;
    private final Budget budget;
    private final Targets targets;
    private final Counts counts;
    private final Set<List<Object>> compared = new HashSet<>();
    private final Map<List<Object>, List<CallerPolicy>> policies = new HashMap<>();
    private final Map<Target, Map<List<Object>, InetAddress>> addresses = new HashMap<>();

    Comparison(Search search, View before, View after) {
        this.search = search;
        this.before = before;
        this.after = after;
        budget = search.budget;
        targets = new Targets(before, after, search.blocked, budget);
        counts = new Counts(before, after, budget);
    }

    void run() {
        for (View.Part part : before.guards) {
            if (part.enforced()
                    && ((ToolGuard) part.written()).secrets().areLookedFor()
                    && !after.heldSecrets().containsAll(before.heldSecrets())) {
                search.findings.add(Finding.doubt(
                        "a credential that this guard looks for is no longer among the Pod's Secrets", part.line()));
            }
        }
        targets.plain(this::compare);
        targets.entangled(this::compare);
    }

    private void compare(Target target) {
        // Only Services and workloads change the snapshot; names are a matter of DNS.
        List<CallerPolicy> both = policies.computeIfAbsent(
                List.of(
                        target.source(),
                        target.sourceIn(),
                        target.sharing().stream().allMatch(Peer.Fqdn.class::isInstance)
                                ? List.of()
                                : List.of(target.sharing(), target.addresses())),
                unused -> {
                    budget.spendSteps(200L + before.chain.size() + after.chain.size());
                    return List.of(target.policy(before.model, before.pod), target.policy(after.model, after.pod));
                });
        Slice is = Slice.of(after, target, both.get(1), budget);
        boolean mayHaveMore = targets.choosesAmongAddresses
                && !target.host().isAddress()
                && target.addresses().size() == 1;
        if (search.packets == null
                && target.addresses().isEmpty()
                && both.get(1).mayLookUp(target.host())
                && !both.get(0).mayLookUp(target.host())) {
            lookup(target);
        }
        if (!is.isReachable() && !mayHaveMore) {
            return;
        }
        Slice was = Slice.of(before, target, both.get(0), budget);
        if (is.isReachable()) {
            Findings.Cause opened =
                    was.isReachable() ? null : Blame.ofReach(was, is).cause();
            if ((opened == null ? !was.print().equals(is.print()) : !search.findings.isShown(opened))
                    && compared.add(
                            List.of(opened == null ? was.namedOtherwise(is) : opened, was.print(), is.print()))) {
                new Requests(search, counts, was, is).compare();
            }
        }
        if (mayHaveMore) {
            pairs(target, List.of(was.isReachable(), is.isReachable(), was.print(), is.print()));
        }
    }

    /** TCP rules choose among a name's addresses, and the two versions need not choose the same. */
    private void pairs(Target target, List<Object> fate) {
        InetAddress address = target.addresses().get(0);
        Map<List<Object>, InetAddress> earlier =
                addresses.computeIfAbsent(target.at(List.of()), unused -> new LinkedHashMap<>());
        List<InetAddress> others = List.copyOf(earlier.values());
        if (earlier.putIfAbsent(fate, address) == null) {
            for (InetAddress other : others) {
                compare(target.at(List.of(other, address)));
                compare(target.at(List.of(address, other)));
            }
        }
    }

    /** A question to DNS carries data out, even where no connection follows. */
    private void lookup(Target target) {
        Host host = target.host();
        if (target.policy(after.real, after.pod).mayLookUp(host)
                && !target.policy(before.real, before.pod).mayLookUp(host)) {
            Line old = Blame.closing(before, after);
            search.report(
                    new Findings.Cause(old.what(), List.of(Reason.LOOKUP_DENIED), true),
                    () -> new Finding(
                            host + " can now be looked up",
                            new Finding.Example(
                                    after.pod,
                                    "a DNS question for " + host,
                                    List.of(),
                                    "denied (" + Reason.LOOKUP_DENIED.code() + ")",
                                    "allowed",
                                    List.of()),
                            Blame.lines(old, Blame.counterpart(old, after))));
        }
    }
}
