package dev.toolgate.analysis.diff;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.Iterables;
import dev.toolgate.analysis.SimulatedCaller;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.LabelSelector;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.ServiceAddresses;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.policy.CallerPolicy;
import dev.toolgate.policy.Snapshot;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * Where a call goes, with all that DNS and the cluster could say about its two ends.
 *
 * @param addresses those of the host, in order; empty if only a company proxy knows them
 * @param sharing the names, Services and workloads that are at the first address too
 * @param sourceIn the Services that the caller is behind
 */
record Target(
        Hosts.Name name,
        int port,
        List<InetAddress> addresses,
        List<Peer> sharing,
        InetAddress source,
        List<Peer> sourceIn) {
    Host host() {
        return name.host();
    }

    Target at(List<InetAddress> others) {
        return new Target(name, port, others, sharing, source, sourceIn);
    }

    Target on(int other) {
        return new Target(name, other, addresses, sharing, source, sourceIn);
    }

    Map<Host, List<InetAddress>> dns() {
        Map<Host, List<InetAddress>> dns = new LinkedHashMap<>();
        if (!host().isAddress() && !addresses.isEmpty()) {
            dns.put(host(), addresses);
        }
        for (Peer peer : sharing) {
            if (peer instanceof Peer.Fqdn other) {
                dns.putIfAbsent(Host.parse(other.domain().text()), List.of(Addresses.unwrap(addresses.get(0))));
            }
        }
        return dns;
    }

    /** The Pod's policy in a cluster that is as described here. */
    CallerPolicy policy(Snapshot snapshot, Pod pod) {
        Snapshot world = snapshot.with(pod.at(Set.of(source)));
        int count = 0;
        for (Peer peer : sharing) {
            world = with(world, peer, ImmutableSet.of(addresses.get(0), Addresses.unwrap(addresses.get(0))), count++);
        }
        for (Peer peer : sourceIn) {
            world = with(world, peer, Set.of(source), count++);
        }
        return world.policyFor(pod, source);
    }

    private static Snapshot with(Snapshot world, Peer peer, Set<InetAddress> at, int number) {
        String name = "imagined " + number;
        if (peer instanceof Peer.Service service) {
            return world.with(new ServiceAddresses(
                    new ObjectId(Kind.ENDPOINT_SLICE, service.id().namespace(), name),
                    Pod.COMMAND_LINE,
                    service.isWildcard()
                            ? new ObjectId(Kind.SERVICE, service.id().namespace(), name)
                            : service.id(),
                    at));
        }
        return peer instanceof Peer.Workload workload
                ? world.with(new Pod(workload.namespace(), name, labels(workload), at, Pod.COMMAND_LINE))
                : world;
    }

    private static Map<String, String> labels(Peer.Workload workload) {
        return workload.selector().requirements().stream()
                .collect(Collectors.toMap(
                        LabelSelector.Requirement::key,
                        one -> Iterables.getOnlyElement(one.values()),
                        (first, last) -> first,
                        TreeMap::new));
    }

    /** What must be so for the call to be as described, in words. */
    List<String> givens() {
        List<String> givens = new ArrayList<>();
        dns().forEach((host, found) -> givens.add(
                host + " resolves to " + found.stream().map(Addresses::text).collect(Collectors.joining(" and "))));
        if (!name.spellings().isEmpty()) {
            givens.add("the search list completes the name to "
                    + Collections.max(
                            name.spellings(),
                            Comparator.comparingInt(host -> host.text().length())));
        }
        sharing.stream()
                .filter(peer -> !(peer instanceof Peer.Fqdn))
                .forEach(peer -> givens.add(Addresses.text(addresses.get(0)) + " belongs to " + describe(peer)));
        if (!source.equals(SimulatedCaller.NOWHERE)) {
            givens.add("the Pod's address is " + Addresses.text(source));
        }
        sourceIn.forEach(peer -> givens.add("the Pod belongs to " + describe(peer)));
        return givens;
    }

    private static String describe(Peer peer) {
        return peer instanceof Peer.Workload workload
                ? "a Pod of " + workload.namespace() + " with " + labels(workload)
                : ((Peer.Service) peer).id().toString();
    }
}
