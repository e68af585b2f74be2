package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Range;
import com.google.common.collect.Sets;
import com.google.common.collect.Streams;
import com.google.common.primitives.Booleans;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.manifest.Actions;
import dev.toolgate.manifest.Domain;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.TcpRule;
import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.TrafficRule;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.net.Host;
import dev.toolgate.policy.egress.BlockedAddresses;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Finds one destination of each class on which two views of a Pod could differ. */
final class Targets {
    /** Whether a name with several addresses could fare otherwise than with any one of them. */
    final boolean choosesAmongAddresses;

    private final View before;
    private final View after;
    private final Budget budget;
    private final List<View.Part> parts;
    private final Set<Domain> domains;

    /** The domains of the parts that differ or have moved. */
    private final Set<Domain> touched = new LinkedHashSet<>();

    private final boolean rulesDiffer;
    private final boolean trafficDiffers;
    private final Set<InetAddress> addresses = new LinkedHashSet<>();
    private final List<InetAddress> sources;
    private final List<List<Peer>> sourcesIn;

    /** How many allow rules a call can need: where some are inherited, the Pod's own must agree. */
    private final int allowsNeeded;

    Targets(View before, View after, BlockedAddresses blocked, Budget budget) {
        this.before = before;
        this.after = after;
        this.budget = budget;
        parts = Stream.concat(before.parts(), after.parts()).toList();
        domains = parts.stream().flatMap(View.Part::domains).collect(Collectors.toCollection(LinkedHashSet::new));
        List<View.Part> rules = Stream.concat(moved(before.chain, after.chain), moved(before.guards, after.guards))
                .toList();
        List<View.Part> egress = moved(before.egress, after.egress).toList();
        boolean closedAlike = closing(before).equals(closing(after))
                && before.pod.isBlocked() == after.pod.isBlocked()
                && (before.pod.equals(after.pod)
                        || trafficRules(after).allMatch(rule -> rule.from().isEmpty()));
        choosesAmongAddresses = parts.stream().anyMatch(part -> part.written() instanceof TcpRule);
        rulesDiffer = !rules.isEmpty();
        trafficDiffers = !egress.isEmpty() || !closedAlike;
        rules.forEach(part -> touched.addAll(
                part.written() instanceof TcpRule
                        ? List.of(Domain.ANY)
                        : part.domains().toList()));
        differingPeers(egress)
                .forEach(peer -> touched.add(peer instanceof Peer.Fqdn fqdn ? fqdn.domain() : Domain.ANY));
        if (!closedAlike) {
            touched.add(Domain.ANY);
        }
        allowsNeeded = after.traffic.stream().anyMatch(TrafficPolicy::isInherited) ? 2 : 1;

        Set<List<Cidr>> from = Stream.concat(trafficRules(before), trafficRules(after))
                .map(rule -> ranges(rule.from()))
                .filter(list -> !list.isEmpty())
                .collect(Collectors.toCollection(LinkedHashSet::new));
        sources = from.isEmpty()
                ? List.of(SimulatedCaller.NOWHERE)
                : AddressClasses.of(from, List.of(), address -> true, budget);
        Predicate<InetAddress> usable = address -> blocked.check(address, 443).allowed();
        if (!touched.isEmpty()) {
            addresses.addAll(AddressClasses.of(ranges(), blocked.allowed(), usable, budget));
        }
        if (!Collections.disjoint(
                addresses, sources)) { // the Pod's own address is in its workloads, so it stands for no other
            addresses.addAll(AddressClasses.of(
                    ranges(), blocked.allowed(), usable.and(address -> !sources.contains(address)), budget));
        }
        sourcesIn = budget.choices(
                trafficRules(after)
                        .flatMap(rule -> rule.from().stream())
                        .filter(Peer.Service.class::isInstance)
                        .distinct()
                        .toList(),
                allowsNeeded);
    }

    /** Those that need nothing more than an address, which make the clearest examples. */
    void plain(Consumer<Target> action) {
        for (Hosts.Name name : touched.isEmpty() ? List.<Hosts.Name>of() : Hosts.names(domains)) {
            if (isTouched(name)) {
                each(name, List.of(List.of()), true, action);
            }
        }
        for (InetAddress address : addresses) {
            Hosts.Name literal = literal(address);
            if (isTouched(literal)) {
                each(literal, List.of(List.of()), false, action);
            }
        }
    }

    /** Those that have other spellings, or share their address with another name, a Service or a workload. */
    void entangled(Consumer<Target> action) {
        if (touched.isEmpty()) {
            return;
        }
        List<Hosts.Name> names = Hosts.names(domains);
        List<Hosts.Name> respelt = Hosts.respelt(names, domains);
        budget.spendSteps(50L * names.size());
        respelt.stream().filter(this::isTouched).forEach(name -> each(name, List.of(List.of()), true, action));
        // A name is judged by the other names at its address only where a TrafficPolicy rejects them.
        List<List<Peer>> withName = sharing(
                peers(after, true).filter(peer -> !(peer instanceof Peer.Fqdn)),
                trafficDiffers ? peers(before, false) : Stream.empty(),
                List.of(),
                0);
        for (Hosts.Name name : Iterables.concat(names, respelt)) {
            each(name, isTouched(name) ? withName : touching(withName), false, action);
        }
        List<Peer> restrained = restrainedNames();
        // A third name can have the address inspected, or put it under a guard.
        int helpers = Booleans.countTrue(
                parts.stream()
                        .anyMatch(part -> part.isRule(rule -> Traits.passesOddVersions(rule)
                                || (rule.actions().tls() == Actions.Tls.PASSTHROUGH
                                        && part.domains().anyMatch(Traits::reachesAnyHost)))),
                after.chain.stream()
                        .anyMatch(part -> part.isRule(rule -> rule.actions().tls() == Actions.Tls.DENY)));
        boolean anyAddress = touched.stream().anyMatch(Traits::reachesAnyHost);
        Stream<Peer> refusing = restrained.stream()
                .filter(name ->
                        (anyAddress && rulesDiffer) || (isTouched(name) && (rulesDiffer || isWithinWildcard(name))));
        List<List<Peer>> withAddress = sharing(
                peers(after, true),
                Stream.concat(trafficDiffers ? peers(before, false) : Stream.empty(), refusing),
                restrained,
                helpers);
        for (InetAddress address : addresses) {
            Hosts.Name literal = literal(address);
            each(literal, isTouched(literal) ? withAddress : touching(withAddress), false, action);
        }
    }

    private void each(Hosts.Name name, List<List<Peer>> sharings, boolean alsoUnresolved, Consumer<Target> action) {
        Host host = name.host();
        List<List<InetAddress>> resolutions = new ArrayList<>(alsoUnresolved ? List.of(List.of()) : List.of());
        if (!host.isStdio()) {
            (host.isAddress() ? List.of(requireNonNull(host.address())) : addresses)
                    .forEach(address -> resolutions.add(List.of(address)));
        }
        for (List<Peer> sharing : sharings) {
            for (int port : ports(name, sharing)) {
                for (InetAddress source : sources) {
                    for (List<Peer> sourceIn : sourcesIn) {
                        resolutions.forEach(
                                found -> action.accept(new Target(name, port, found, sharing, source, sourceIn)));
                    }
                }
            }
        }
    }

    private List<List<Peer>> sharing(Stream<Peer> allowing, Stream<Peer> refusing, List<Peer> helping, int helpers) {
        Set<Set<Peer>> sets = new LinkedHashSet<>();
        List<List<List<Peer>>> roles = List.of(
                budget.choices(helping, helpers),
                budget.choices(allowing.distinct().toList(), allowsNeeded),
                budget.choices(refusing.distinct().toList(), 1));
        for (List<List<Peer>> cast : Lists.cartesianProduct(roles)) {
            budget.spendCase();
            sets.add(ImmutableSet.copyOf(Iterables.concat(cast)));
        }
        return sets.stream()
                .filter(set -> !set.isEmpty())
                .map(List::copyOf)
                .sorted(Comparator.comparingInt(List::size))
                .toList();
    }

    private List<List<Peer>> touching(List<List<Peer>> sharings) {
        budget.spendSteps(sharings.size());
        return sharings.stream()
                .filter(sharing -> sharing.stream().anyMatch(this::isTouched))
                .toList();
    }

    /** The exact names whose rules could refuse a call to their bare address. */
    private List<Peer> restrainedNames() {
        Set<Domain> refusing = parts.stream()
                .filter(part -> part.enforced()
                        && (part.written() instanceof ToolGuard
                                || part.isRule(rule -> rule.actions().refuses()
                                        || rule.actions().tls() == Actions.Tls.DENY)))
                .flatMap(View.Part::domains)
                .collect(Collectors.toSet());
        return domains.stream()
                .filter(domain ->
                        domain.exactName().filter(name -> !name.isStdio()).isPresent()
                                && (refusing.contains(domain) || isWithinWildcard(new Peer.Fqdn(domain))))
                .<Peer>map(Peer.Fqdn::new)
                .toList();
    }

    private boolean isWithinWildcard(Peer name) {
        String text = ((Peer.Fqdn) name).domain().text();
        return IntStream.range(0, text.length())
                .anyMatch(i -> text.charAt(i) == '.' && domains.contains(new Domain("*" + text.substring(i))));
    }

    private boolean isTouched(Hosts.Name name) {
        budget.spendSteps(touched.size() / 4);
        return touched.stream().anyMatch(name::isIn);
    }

    private boolean isTouched(Peer peer) {
        return peer instanceof Peer.Fqdn name
                && isTouched(new Hosts.Name(Host.parse(name.domain().text()), Set.of()));
    }

    private static Hosts.Name literal(InetAddress address) {
        InetAddress inner = Addresses.unwrap(address);
        return new Hosts.Name(Host.of(address), inner.equals(address) ? Set.of() : Set.of(Host.of(inner)));
    }

    /** One port for each way to be covered by the parts that can apply. */
    private Collection<Integer> ports(Hosts.Name name, List<Peer> sharing) {
        List<Host> others = sharing.stream()
                .flatMap(peer -> peer instanceof Peer.Fqdn fqdn ? fqdn.domain().exactName().stream() : Stream.empty())
                .toList();
        Predicate<Domain> applies =
                domain -> name.isIn(domain) || others.stream().anyMatch(domain::matches);
        Set<List<Range<Integer>>> lists = new LinkedHashSet<>();
        for (View.Part part : parts) {
            if (part.written() instanceof TrafficRule rule) {
                if (rule.to().isEmpty()
                        || rule.to().stream()
                                .anyMatch(peer -> !(peer instanceof Peer.Fqdn fqdn) || applies.test(fqdn.domain()))) {
                    lists.add(rule.ports().stream()
                            .filter(ports -> ports.protocol() == TrafficRule.Protocol.TCP)
                            .map(ports -> Range.closed(ports.first(), ports.last()))
                            .toList());
                }
            } else if (part.written() instanceof TcpRule rule) {
                rule.match()
                        .forEach(target -> lists.add(
                                target.ports().stream().map(Range::singleton).toList()));
            }
            for (Match match : part.matches()) {
                if (!match.ports().isEmpty() && match.domains().stream().anyMatch(applies)) {
                    lists.add(match.ports().stream().map(Range::singleton).toList());
                }
            }
        }
        budget.spendSteps(parts.size() / 4);
        Map<List<Boolean>, Integer> classes = new LinkedHashMap<>();
        Streams.concat(
                        Stream.of(443, 80),
                        lists.stream()
                                .flatMap(List::stream)
                                .flatMap(range -> Stream.of(range.lowerEndpoint(), range.upperEndpoint() + 1)),
                        Stream.of(1))
                .filter(port -> port <= TrafficRule.Ports.MAX)
                .forEach(port -> classes.putIfAbsent(
                        lists.stream()
                                .map(list -> list.stream().anyMatch(range -> range.contains(port)))
                                .toList(),
                        port));
        return classes.values();
    }

    private Set<List<Cidr>> ranges() {
        Set<List<Cidr>> lists = new LinkedHashSet<>();
        for (View.Part part : parts) {
            if (part.written() instanceof TrafficRule rule) {
                lists.add(ranges(rule.to()));
            } else if (part.written() instanceof TcpRule rule) {
                rule.match().forEach(target -> lists.add(target.cidrs()));
            }
        }
        domains.stream()
                .filter(domain -> !domain.equals(Domain.ANY) && Traits.reachesAnyHost(domain))
                .forEach(address -> lists.add(List.of(Cidr.parse(address.text()))));
        lists.remove(List.of());
        return lists;
    }

    private static List<Cidr> ranges(List<Peer> peers) {
        return peers.stream()
                .flatMap(peer -> peer instanceof Peer.Range range ? Stream.of(range.cidr()) : Stream.empty())
                .toList();
    }

    /** The peers of the rules with that action that any address could turn out to belong to. */
    private static Stream<Peer> peers(View view, boolean allow) {
        return trafficRules(view)
                .filter(rule -> rule.allow() == allow)
                .flatMap(rule -> rule.to().stream())
                .filter(peer -> peer instanceof Peer.Fqdn fqdn
                        ? fqdn.domain()
                                .exactName()
                                .filter(name -> !name.isStdio())
                                .isPresent()
                        : !(peer instanceof Peer.Range));
    }

    private static Stream<TrafficRule> trafficRules(View view) {
        return view.egress.stream().map(part -> (TrafficRule) part.written());
    }

    /** Whether the Pod's own policies, and inherited ones, reject what they do not allow. */
    private static Set<Boolean> closing(View view) {
        return view.traffic.stream().map(TrafficPolicy::isInherited).collect(Collectors.toSet());
    }

    /** What is left of both lists without the start and the end that they share. */
    private static Stream<View.Part> moved(List<View.Part> was, List<View.Part> is) {
        int most = Math.min(was.size(), is.size());
        int start = 0;
        while (start < most && was.get(start).print().equals(is.get(start).print())) {
            start++;
        }
        int end = 0;
        while (start + end < most
                && was.get(was.size() - 1 - end)
                        .print()
                        .equals(is.get(is.size() - 1 - end).print())) {
            end++;
        }
        return Stream.concat(
                was.subList(start, was.size() - end).stream(), is.subList(start, is.size() - end).stream());
    }

    /** The peers of those traffic rules. If they are two versions of one rule with other peers, only the others. */
    private static Collection<Peer> differingPeers(List<View.Part> moved) {
        List<Set<Peer>> peers = moved.stream()
                .map(part -> ((TrafficRule) part.written()).to())
                .map(to -> to.isEmpty() ? Set.<Peer>of(new Peer.Fqdn(Domain.ANY)) : ImmutableSet.copyOf(to))
                .toList();
        Function<View.Part, Object> rest = part -> part.written() instanceof TrafficRule rule
                ? List.of(
                        rule.allow(),
                        rule.from(),
                        rule.ports(),
                        rule.to().isEmpty(),
                        ((TrafficPolicy) part.policy()).isInherited())
                : part;
        boolean oneRule = moved.size() == 2
                && moved.get(0).line().side() != moved.get(1).line().side()
                && rest.apply(moved.get(0)).equals(rest.apply(moved.get(1)));
        return oneRule
                ? Sets.symmetricDifference(peers.get(0), peers.get(1))
                : ImmutableSet.copyOf(Iterables.concat(peers));
    }
}
