package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Iterables;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Finds given credentials, and secrets of {@linkplain SecretFormat#KNOWN known formats}, in one pass over a text. It
 * never guesses by entropy. Immutable, and equal to another that looks for the same.
 */
public final class SecretScanner {
    /** A shorter value would turn up in ordinary text. */
    private static final int MIN_LENGTH = 8;

    static final String REDACTED = "[REDACTED]";
    /** A body's own escapes, and those of JSON that is nested twice in its strings. */
    private static final int ESCAPE_LEVELS = 3;

    private static final int WINDOW = 256 * 1024;
    private static final int OVERLAP = 32 * 1024;
    private static final int SLOT_BITS = 15;
    private static final VarHandle INTS = MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

    public static final SecretScanner KNOWN_FORMATS = new SecretScanner(Set.of(), SecretFormat.KNOWN);

    /** A message without its secrets, and the kind of the first. */
    @SuppressWarnings("ArrayRecordComponent") // never compared
    public record Redacted(String kind, byte[] message) {}

    private record Match(String kind, int start, int end) {}

    @SuppressWarnings("ArrayRecordComponent") // never compared
    private record Prefix(byte[] text, SecretFormat format) {
        boolean isAt(Unescaped searched, int at) {
            return Arrays.equals(text, 0, text.length, searched.bytes, at, Math.min(at + text.length, searched.length));
        }
    }

    private final Set<String> held;
    private final List<SecretFormat> formats;
    /** By a hash of their first three characters. Most positions in a text cost one look at the bits of {@link #taken}. */
    private final ListMultimap<Integer, Prefix> prefixes = ArrayListMultimap.create();

    private final long[] taken = new long[(1 << SLOT_BITS) / Long.SIZE];

    private SecretScanner(Set<String> held, List<SecretFormat> formats) {
        this.held = held;
        this.formats = formats;
        for (SecretFormat format : formats) {
            for (String prefix : format.prefixes()) {
                byte[] text = prefix.getBytes(ISO_8859_1);
                int slot = slot(Arrays.copyOf(text, Integer.BYTES), 0);
                prefixes.put(slot, new Prefix(text, format));
                taken[slot >>> 6] |= 1L << slot;
            }
        }
    }

    /** One that finds those credentials too. */
    public SecretScanner with(Collection<String> credentials) {
        Set<String> more = credentials.stream()
                .filter(value -> value.length() >= MIN_LENGTH && !held.contains(value))
                .collect(Collectors.toSet());
        return more.isEmpty()
                ? this
                : new SecretScanner(
                        Sets.union(held, more).immutableCopy(),
                        Stream.concat(formats.stream(), more.stream().flatMap(SecretFormat::held))
                                .toList());
    }

    /** One that also finds what the other does. */
    public SecretScanner with(@Nullable SecretScanner other) {
        return other == null || equals(other) ? this : with(other.held);
    }

    /** The kind of the first secret, or null. Only a window of the text is held at a time. */
    @Nullable
    String firstIn(InputStream text, long sizeHint) throws IOException {
        byte[] window = new byte[(int) Math.min(WINDOW, sizeHint) + 1];
        for (int kept = 0; ; kept = OVERLAP) {
            int size = kept + text.readNBytes(window, kept, window.length - kept);
            List<Match> found = find(window, size, ESCAPE_LEVELS);
            if (!found.isEmpty() || size < window.length) {
                return found.isEmpty() ? null : found.get(0).kind();
            }
            System.arraycopy(window, size - OVERLAP, window, 0, OVERLAP);
        }
    }

    /** Null if the message has no secret. JSON stays JSON: see {@link Redaction}. */
    public @Nullable Redacted redact(byte[] message) {
        List<Match> found = find(message, message.length, ESCAPE_LEVELS);
        if (found.isEmpty()) {
            return null;
        }
        Redaction clean = new Redaction(new String(message, ISO_8859_1));
        found.forEach(match -> clean.remove(match.start(), match.end()));
        return new Redacted(found.get(0).kind(), clean.finish().getBytes(ISO_8859_1));
    }

    /** The text without its secrets. */
    public @Nullable String clean(@Nullable String text) {
        Redacted redacted = text == null ? null : redact(text.getBytes(UTF_8));
        return redacted == null ? text : new String(redacted.message(), UTF_8);
    }

    /** In order, and none overlaps another. Each begins and ends between two escapes. */
    private List<Match> find(byte[] escaped, int size, int levels) {
        Unescaped text = new Unescaped(escaped, size);
        List<Match> found = matches(text);
        if (levels > 1 && text.mayHoldEscapes) {
            found.addAll(find(text.bytes, text.length, levels - 1));
        }
        if (found.isEmpty()) {
            return found;
        }
        found.sort(Comparator.comparingInt(Match::start));
        List<Match> merged = new ArrayList<>();
        for (Match match : found) {
            Match last = Iterables.getLast(merged, null);
            if (last == null || match.start() > last.end()) {
                merged.add(match);
            } else {
                merged.set(merged.size() - 1, new Match(last.kind(), last.start(), Math.max(last.end(), match.end())));
            }
        }
        int[] ends = text.positionsInSource(merged.stream()
                .flatMapToInt(match -> IntStream.of(match.start(), match.end()))
                .toArray());
        return IntStream.range(0, merged.size())
                .mapToObj(i -> new Match(merged.get(i).kind(), ends[2 * i], ends[2 * i + 1]))
                .toList();
    }

    private List<Match> matches(Unescaped text) {
        List<Match> found = new ArrayList<>();
        // How far each format has matched, so that a run of its prefixes is not read again from each.
        IdentityHashMap<SecretFormat, Integer> reached = new IdentityHashMap<>(0);
        String characters = null;
        for (int at = candidate(text, 0); at >= 0; at = candidate(text, at + 1)) {
            for (Prefix prefix : prefixes.get(slot(text.bytes, at))) {
                SecretFormat format = prefix.format();
                if (prefix.isAt(text, at) && at >= reached.getOrDefault(format, 0)) {
                    characters = characters == null ? new String(text.bytes, 0, text.length, ISO_8859_1) : characters;
                    Matcher matcher = format.pattern()
                            .matcher(characters)
                            .region(at, text.length)
                            .useTransparentBounds(true);
                    if (matcher.lookingAt()) {
                        found.add(new Match(format.kind(), at, matcher.end()));
                        reached.put(format, matcher.end());
                    }
                }
            }
        }
        return found;
    }

    /** The next position at which some secret may begin, or -1. None is shorter than four bytes. */
    private int candidate(Unescaped text, int from) {
        byte[] bytes = text.bytes;
        long[] bits = taken;
        for (int at = from, last = text.length - Integer.BYTES; at <= last; at++) {
            int slot = slot(bytes, at);
            // The mask changes nothing, but saves the bounds check.
            if ((bits[slot >>> 6 & (bits.length - 1)] & 1L << slot) != 0) {
                return at;
            }
        }
        return -1;
    }

    /** Reads four bytes, and hashes the first three. */
    private static int slot(byte[] text, int at) {
        return ((int) INTS.get(text, at) * 0x3779B100) >>> (Integer.SIZE - SLOT_BITS);
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof SecretScanner that && held.equals(that.held);
    }

    @Override
    public int hashCode() {
        return held.hashCode();
    }
}
