package dev.toolgate.analysis.diff;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableList;
import com.google.common.collect.Streams;
import dev.toolgate.dns.SearchList;
import dev.toolgate.manifest.Domain;
import dev.toolgate.net.Host;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Sorts host names into the classes that a list of domains tells apart. */
final class Hosts {
    private static final String CLUSTER = "cluster.local";

    /** A name, with the other spellings that a search list gives it. */
    record Name(Host host, Set<Host> spellings) {
        boolean isIn(Domain domain) {
            return domain.matches(host) || spellings.stream().anyMatch(domain::matches);
        }
    }

    private Hosts() {}

    /** Each exact name, one more under each wildcard, one under none, and a stdio server. */
    static List<Name> names(Collection<Domain> domains) {
        Set<String> taken = domains.stream().map(Domain::text).collect(Collectors.toSet());
        Set<Host> hosts = new LinkedHashSet<>();
        domains.forEach(domain -> domain.exactName().ifPresent(hosts::add));
        Streams.concat(
                        domains.stream().flatMap(domain -> Stream.ofNullable(domain.suffix())),
                        Stream.of(
                                "."
                                        + Samples.other(
                                                "example",
                                                taken.stream()
                                                        .map(text -> text.substring(text.lastIndexOf('.') + 1))
                                                        .collect(Collectors.toSet())),
                                Host.STDIO_SUFFIX))
                .forEach(suffix -> Stream.concat(
                                Stream.of("other"),
                                IntStream.range(0, taken.size() + 1)
                                        .mapToObj(i -> Integer.toString(i, Character.MAX_RADIX)))
                        .map(label -> label + suffix)
                        .filter(name -> !taken.contains(name) && name.length() <= 253)
                        .findFirst()
                        .ifPresent(name -> hosts.add(Host.parse(name))));
        return hosts.stream().map(host -> new Name(host, Set.of())).toList();
    }

    /** Those names as a cluster's search list completes and shortens them, where a domain then says more of them. */
    static List<Name> respelt(List<Name> names, Collection<Domain> domains) {
        List<Domain> local = domains.stream()
                .filter(domain -> domain.suffix() != null
                        && (isInCluster(domain) || domain.text().matches("\\*\\.[^.]+")))
                .toList();
        Set<String> exact = domains.stream().map(Domain::text).collect(Collectors.toSet());
        Set<Name> respelt = new LinkedHashSet<>();
        for (String namespace : namespaces(domains)) {
            SearchList search = SearchList.ofPod(namespace, CLUSTER);
            for (Name name : names) {
                for (Host full : name.host().isStdio() ? List.<Host>of() : search.candidates(name.host())) {
                    Set<Host> spellings = search.spellings(full);
                    // A Service's name has one label before its namespace, and that of one of its Pods has two.
                    boolean plausible =
                            full.equals(name.host()) || full.text().matches("([^.]+\\.){2,3}svc\\." + CLUSTER);
                    for (Host host : plausible ? spellings : Set.<Host>of()) {
                        if (spellings.stream()
                                        .anyMatch(other -> !other.equals(host)
                                                && (exact.contains(other.text())
                                                        || local.stream()
                                                                .anyMatch(domain -> domain.matches(other)
                                                                        && !domain.matches(host))))
                                && (host.equals(name.host())
                                        || exact.contains(host.text())
                                        || full.equals(name.host()))) {
                            respelt.add(new Name(host, spellings));
                        }
                    }
                }
            }
        }
        return ImmutableList.sortedCopyOf(
                Comparator.comparing((Name name) -> name.host().text())
                        .thenComparingInt(name -> name.spellings().size()),
                respelt);
    }

    /** False only if no host is in both, under any spelling. */
    static boolean mayShareHost(Domain one, Domain other) {
        return mayHold(one, other) || mayHold(other, one);
    }

    private static boolean mayHold(Domain wide, Domain narrow) {
        String suffix = wide.suffix();
        return wide.equals(narrow)
                || Traits.reachesAnyHost(wide)
                || narrow.text().startsWith(wide.text() + ".")
                || (suffix != null
                        && (narrow.text().endsWith(suffix)
                                || isInCluster(wide)
                                || isInCluster(narrow)
                                || !narrow.text().contains(".")));
    }

    private static boolean isInCluster(Domain domain) {
        return domain.text().endsWith(".local") || domain.text().endsWith(".svc");
    }

    /** Those that the gateway could be in, as far as the domains tell: it completes a single label with its own. */
    private static Set<String> namespaces(Collection<Domain> domains) {
        boolean singleLabels = domains.stream()
                .anyMatch(domain ->
                        domain.exactName().isPresent() && !domain.text().contains("."));
        Set<String> namespaces = new TreeSet<>(Set.of("default"));
        for (Domain domain : domains) {
            List<String> labels = Splitter.on('.').splitToList(domain.text());
            if (labels.indexOf("svc") > 1) {
                namespaces.add(labels.get(labels.indexOf("svc") - 1));
            } else if (singleLabels && labels.size() == 2) {
                namespaces.add(labels.get(1));
            }
        }
        return namespaces;
    }
}
