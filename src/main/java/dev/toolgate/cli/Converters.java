package dev.toolgate.cli;

import dev.toolgate.net.Authority;
import dev.toolgate.net.Cidr;
import dev.toolgate.net.Host;
import dev.toolgate.sandbox.lockdown.Attachment;
import dev.toolgate.sandbox.lockdown.PodGroup;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The values that flags take. */
final class Converters {
    private static final Map<String, Long> BYTES = Map.of("", 1L, "KiB", 1L << 10, "MiB", 1L << 20, "GiB", 1L << 30);
    private static final Map<String, Long> MILLIS = Map.of("ms", 1L, "s", 1000L, "m", 60_000L, "h", 3_600_000L);
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,9})([A-Za-z]*)");
    private static final Duration LONGEST = Duration.ofDays(3650);

    /** A number of bytes. */
    record Size(long bytes) {}

    /** One {@code --resolve}. */
    record FixedAddress(Host host, InetAddress address) {
        static Map<Host, List<InetAddress>> byHost(List<FixedAddress> all) {
            return all.stream()
                    .collect(Collectors.groupingBy(
                            FixedAddress::host, Collectors.mapping(FixedAddress::address, Collectors.toList())));
        }
    }

    private Converters() {}

    static CommandLine register(CommandLine line) {
        return line.registerConverter(
                        Size.class, explained(text -> new Size(amount(text, BYTES, "4096, 64KiB or 32MiB"))))
                .registerConverter(Duration.class, explained(Converters::duration))
                .registerConverter(int.class, explained(text -> (int) amount(text, Map.of("", 1L), "100")))
                .registerConverter(Cidr.class, explained(Cidr::parse))
                .registerConverter(Attachment.class, explained(Attachment::parse))
                .registerConverter(PodGroup.class, explained(PodGroup::parse))
                .registerConverter(PodGroup.Port.class, explained(PodGroup.Port::parse))
                .registerConverter(InetSocketAddress.class, explained(Converters::socket))
                .registerConverter(FixedAddress.class, explained(Converters::fixedAddress));
    }

    private static <T> ITypeConverter<T> explained(Function<String, T> parser) {
        return text -> {
            try {
                return parser.apply(text);
            } catch (IllegalArgumentException e) {
                throw new TypeConversionException(e.getMessage());
            }
        };
    }

    private static Duration duration(String text) {
        Duration duration = Duration.ofMillis(amount(text, MILLIS, "500ms, 30s, 5m or 1h"));
        return duration.compareTo(LONGEST) > 0 ? LONGEST : duration;
    }

    private static long amount(String text, Map<String, Long> units, String examples) {
        Matcher parts = AMOUNT.matcher(text);
        Long unit = parts.matches() ? units.get(parts.group(2)) : null;
        if (unit == null || Long.parseLong(parts.group(1)) == 0) {
            throw new IllegalArgumentException("'" + text + "' is not an amount above zero, such as " + examples);
        }
        return Long.parseLong(parts.group(1)) * unit;
    }

    private static InetSocketAddress socket(String text) {
        Authority authority =
                text.startsWith(":") ? null : Authority.parse(text.replaceFirst("^localhost:", "127.0.0.1:"));
        if (authority == null || authority.host().address() == null) {
            throw new IllegalArgumentException(
                    "'" + text + "' is not ADDRESS:PORT, such as 127.0.0.1:3128, or 0.0.0.0:3128 for every interface");
        }
        return new InetSocketAddress(authority.host().address(), authority.port());
    }

    private static FixedAddress fixedAddress(String text) {
        int equals = text.indexOf('=');
        InetAddress address =
                equals < 0 ? null : Host.parse(text.substring(equals + 1)).address();
        if (address == null) {
            throw new IllegalArgumentException("'" + text + "' is not HOST=ADDRESS");
        }
        return new FixedAddress(Host.parse(text.substring(0, equals)), address);
    }
}
