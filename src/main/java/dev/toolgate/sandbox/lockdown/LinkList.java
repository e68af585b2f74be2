package dev.toolgate.sandbox.lockdown;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Maps;
import dev.toolgate.net.Addresses;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Some Pods' links, as nftables expressions. A stream is empty where a set would be, which nftables does not allow. */
record LinkList(List<PodLink> all) {
    LinkList where(Predicate<PodLink> wanted) {
        return new LinkList(all.stream().filter(wanted).toList());
    }

    Stream<String> devices() {
        return set(link -> Stream.of('"' + link.device() + '"'));
    }

    /** For each family, the condition that {@code saddr} or {@code daddr} is one of the Pods'. */
    Stream<String> having(String field) {
        return Stream.of(Family.values()).flatMap(family -> having(family, field));
    }

    Stream<String> having(Family family, String field) {
        return set(link -> addresses(link, family)).map(set -> family + " " + field + " " + set);
    }

    /** For each family, a jump to the chain of the Pod that has the address. */
    Stream<String> dispatch(String field, Function<PodLink, String> chain) {
        Map<PodLink, String> chains = Maps.toMap(all, chain::apply);
        return Stream.of(Family.values())
                .flatMap(family -> set(link ->
                                addresses(link, family).map(address -> address + " : goto " + chains.get(link)))
                        .map(map -> family + " " + field + " vmap " + map));
    }

    Stream<String> set(Function<PodLink, Stream<String>> elements) {
        String joined = all.stream().flatMap(elements).distinct().collect(joining(", "));
        return joined.isEmpty() ? Stream.empty() : Stream.of("{ " + joined + " }");
    }

    static Stream<String> addresses(PodLink link, Family family) {
        return link.addresses().stream()
                .filter(address -> Family.of(address) == family)
                .map(Addresses::text);
    }
}
