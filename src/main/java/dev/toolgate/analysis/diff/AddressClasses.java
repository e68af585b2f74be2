package dev.toolgate.analysis.diff;

import com.google.common.collect.Streams;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import java.math.BigInteger;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Sorts addresses into the classes that some lists of ranges tell apart. */
final class AddressClasses {
    /** Ordinary addresses first. The others begin and end the guarded ranges, and those that hold an IPv4 address. */
    private static final List<Cidr> LANDMARKS = Stream.of(
                    "203.0.113.0/24",
                    "2001:db8::/32",
                    "0.0.0.0/8",
                    "127.0.0.0/8",
                    "169.254.0.0/16",
                    "224.0.0.0/4",
                    "::/127",
                    "fe80::/10",
                    "64:ff9b::/96",
                    "64:ff9b:1::/48",
                    "2002::/16",
                    "::/96",
                    "::ffff:0:0/96",
                    "::ffff:0:0:0/96")
            .map(Cidr::parse)
            .toList();

    private AddressClasses() {}

    /**
     * One usable address for each way to be in some of the lists, by itself or by the IPv4 address inside it.
     *
     * @param more ranges at whose edges an address may become usable
     */
    static List<InetAddress> of(
            Collection<List<Cidr>> lists, List<Cidr> more, Predicate<InetAddress> usable, Budget budget) {
        List<Cidr> ranges = lists.stream().flatMap(List::stream).toList();
        Set<InetAddress> edges = Streams.concat(ranges.stream(), LANDMARKS.stream(), more.stream())
                .flatMap(AddressClasses::edges)
                .collect(Collectors.toCollection(LinkedHashSet::new));
        List<InetAddress> candidates = new ArrayList<>(edges);
        candidates.add(0, edges(LANDMARKS.get(0)).findFirst().orElseThrow());
        for (InetAddress outer : edges) {
            if (!Addresses.unwrap(outer).equals(outer) && !ranges.isEmpty()) {
                edges.stream()
                        .filter(Inet4Address.class::isInstance)
                        .forEach(inner -> candidates.add(wrapped(inner, outer)));
            }
        }
        Map<List<Boolean>, InetAddress> classes = new LinkedHashMap<>();
        for (InetAddress address : new LinkedHashSet<>(candidates)) {
            budget.spendSteps(ranges.size() / 4 + 1);
            if (usable.test(address)) {
                classes.putIfAbsent(
                        Stream.of(address, Addresses.unwrap(address))
                                .flatMap(form -> lists.stream()
                                        .map(list -> list.stream().anyMatch(range -> range.contains(form))))
                                .toList(),
                        address);
            }
        }
        return List.copyOf(classes.values());
    }

    /** Its first addresses and those that follow it: two of each, as one may be a guarded address. */
    private static Stream<InetAddress> edges(Cidr range) {
        int length = range.base().getAddress().length;
        int free = length * Byte.SIZE - range.prefix();
        BigInteger first =
                new BigInteger(1, range.base().getAddress()).shiftRight(free).shiftLeft(free);
        BigInteger next = first.add(BigInteger.ONE.shiftLeft(free));
        return Stream.of(first.add(BigInteger.ONE), first, next.add(BigInteger.ONE), next)
                .map(number -> {
                    byte[] bytes = number.setBit(length * Byte.SIZE).toByteArray();
                    return Addresses.of(Arrays.copyOfRange(bytes, bytes.length - length, bytes.length));
                });
    }

    /** {@code outer}, with another IPv4 address inside it. */
    private static InetAddress wrapped(InetAddress inner, InetAddress outer) {
        byte[] bytes = outer.getAddress();
        boolean sixToFour = bytes[0] == 0x20;
        System.arraycopy(inner.getAddress(), 0, bytes, sixToFour ? 2 : 12, 4);
        return Addresses.of(bytes);
    }
}
