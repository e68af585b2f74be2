package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.collect.Iterables;
import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Headers;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.input.Request;
import dev.toolgate.policy.input.RequestTarget;
import dev.toolgate.policy.match.MatchStrength;
import dev.toolgate.policy.match.RequestMatcher;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Sorts paths by how closely they meet each exact and prefix condition. A server may read a path as sent, in its
 * canonical form, or ignoring case. Each reading can differ from the one before only past the longest prefix that this
 * one meets, so all such triples are listed. A few of them no path has, which can only cause a doubt.
 */
final class Paths {
    static final String AMBIGUOUS = "/x/../";

    /** Leaves out the last letter if a count could follow it, even behind flags or an empty quotation. */
    private static final Pattern ANCHORED = Pattern.compile("\\^(/[\\w/-]*)(?![*+?{\\\\]|\\(\\?)");

    /**
     * @param examples paths that may be of this class
     * @param exact whether the class has only one path, so that it is known which patterns find it
     */
    record Path(Map<TextMatch, MatchStrength> strengths, List<String> examples, boolean exact) {}

    /** A path that is all of its class, or else any that starts with the stem and meets no longer condition. */
    private record Reading(String text, String stem, boolean exact) {}

    private Paths() {}

    /** With {@code twice}, also for paths that have two canonical forms, as {@code ;} and escapes can give them. */
    static Collection<Path> of(Set<TextMatch> conditions, boolean twice, Budget budget) {
        Map<TextMatch, TextMatch> decoded =
                Maps.toMap(Sets.filter(conditions, one -> !(one instanceof TextMatch.Regex)), RequestMatcher::decoded);
        List<Reading> canonical = readings(decoded.values());
        List<Reading> loose = Stream.concat(
                        canonical.stream(),
                        decoded.values().stream()
                                .map(Paths::text)
                                .map(text -> new Reading(otherEnding(text), text, true)))
                .toList();
        Map<Object, Path> classes = new LinkedHashMap<>();
        Consumer<Path> add = path -> {
            budget.spendSteps(20L + conditions.size());
            classes.merge(
                    List.of(path.strengths(), path.exact()),
                    path,
                    (first, next) -> new Path(
                            first.strengths(),
                            Stream.concat(first.examples().stream(), next.examples().stream())
                                    .distinct()
                                    .limit(6)
                                    .toList(),
                            first.exact()));
        };
        List<Reading> asSent = readings(decoded.keySet());
        for (Reading sent : asSent) {
            add.accept(
                    sent.exact()
                            ? exactly(sent.text(), conditions)
                            : new Path(
                                    Maps.toMap(decoded.keySet(), one -> strength(one, sent.text())),
                                    List.of(sent.text()),
                                    false));
        }
        for (Reading sent : Iterables.filter(asSent, reading -> !reading.exact())) {
            String fixed = plainStart(sent.stem());
            List<Path> respelt = new ArrayList<>();
            for (Reading form : Iterables.filter(
                    canonical,
                    reading -> reading.text().startsWith(fixed)
                            || (!fixed.equals(sent.stem()) && !reading.exact() && fixed.startsWith(reading.stem())))) {
                for (Reading folded : form.exact()
                        ? List.of(form)
                        : Iterables.filter(
                                loose,
                                reading -> new TextMatch.Prefix(form.stem()).matchesIgnoringCase(reading.text()))) {
                    respelt.add(new Path(
                            Maps.toMap(decoded.keySet(), one -> {
                                TextMatch plain = requireNonNull(decoded.get(one));
                                return one.matches(sent.text())
                                        ? MatchStrength.AS_SENT
                                        : plain.matches(form.text())
                                                ? MatchStrength.CANONICAL
                                                : plain.matchesIgnoringCase(folded.text())
                                                                || plain.matchesIgnoringCase(otherEnding(folded.text()))
                                                        ? MatchStrength.LOOSE
                                                        : MatchStrength.NONE;
                            }),
                            examples(fixed, form, folded),
                            false));
                    add.accept(Iterables.getLast(respelt));
                }
            }
            for (Path path : respelt) {
                if (fixed.equals("/")) { // a path that starts with // meets every condition loosely
                    add.accept(new Path(
                            Maps.toMap(
                                    conditions,
                                    one -> path.strengths()
                                            .getOrDefault(one, MatchStrength.NONE)
                                            .or(MatchStrength.LOOSE)),
                            path.examples().stream().map(text -> "/" + text).toList(),
                            false));
                }
                for (Path second : twice ? respelt : List.<Path>of()) {
                    add.accept(new Path(
                            Maps.toMap(
                                    decoded.keySet(),
                                    one -> requireNonNull(path.strengths().get(one))
                                            .or(requireNonNull(
                                                    second.strengths().get(one)))),
                            List.of(),
                            false));
                }
            }
        }
        return classes.values();
    }

    private static Path exactly(String path, Set<TextMatch> conditions) {
        return new Path(Maps.toMap(conditions, one -> strength(one, path)), List.of(path), true);
    }

    private static MatchStrength strength(TextMatch condition, String path) {
        Request request = request(path);
        return new RequestMatcher(
                        new Match(List.of(), List.of(condition), List.of(), List.of(), List.of(), List.of(), List.of()),
                        true)
                .match(request, new RequestTarget(request));
    }

    private static Request request(String path) {
        return new Request("GET", "https", Authority.parse("any:443"), WireText.toBytes(path), Headers.of());
    }

    private static List<Reading> readings(Collection<TextMatch> conditions) {
        List<String> texts = conditions.stream().map(Paths::text).toList();
        List<String> endings = texts.stream()
                .flatMap(text -> Stream.of(text, otherEnding(text)))
                .toList();
        return Stream.concat(
                        Stream.concat(conditions.stream().map(Paths::text), Stream.of("/"))
                                .map(text -> new Reading(text, text, true)),
                        Stream.concat(
                                        conditions.stream()
                                                .filter(TextMatch.Prefix.class::isInstance)
                                                .map(Paths::text),
                                        Stream.of("/"))
                                .map(stem -> new Reading(Samples.beyond(stem, endings), stem, false)))
                .distinct()
                .toList();
    }

    /** As much of a prefix as every reading of a path that starts with it has too. */
    private static String plainStart(String prefix) {
        String start = prefix;
        while (start.length() > 1
                && (start.contains("%")
                        || start.endsWith("/.")
                        || !new RequestTarget(request(start)).canonical().equals(List.of(start)))) {
            start = start.substring(0, start.length() - 1);
        }
        return start;
    }

    /** Spellings that are sent with that start, are canonically like {@code form}, and loosely like {@code folded}. */
    private static List<String> examples(String start, Reading form, Reading folded) {
        String rest = folded.text()
                .substring(Math.min(form.stem().length(), folded.text().length()));
        return Stream.of(form.equals(folded) ? form.text() : form.stem() + rest, form.stem() + Ascii.toUpperCase(rest))
                .flatMap(text -> Stream.of(
                        text,
                        text.length() > start.length() && text.charAt(start.length()) <= Ascii.MAX
                                ? "%s%%%02x%s"
                                        .formatted(
                                                start,
                                                (int) text.charAt(start.length()),
                                                text.substring(start.length() + 1))
                                : text + ";x"))
                .distinct()
                .toList();
    }

    private static String otherEnding(String path) {
        return path.endsWith("/") ? path.substring(0, path.length() - 1) : path + "/";
    }

    static String text(TextMatch condition) {
        return condition instanceof TextMatch.Exact exact
                ? exact.value()
                : condition instanceof TextMatch.Prefix prefix
                        ? prefix.value()
                        : ((TextMatch.Regex) condition).pattern().pattern();
    }

    /** What every path that the pattern finds must start with, where that is plain to see. */
    static Optional<TextMatch> start(TextMatch condition) {
        String pattern = text(condition);
        Matcher literal = ANCHORED.matcher(pattern);
        // A choice outside all groups would not be anchored. Escapes and classes could hide where the groups are.
        boolean chooses = pattern.contains("|")
                && (CharMatcher.anyOf("\\[").matchesAnyOf(pattern)
                        || pattern.replaceAll("\\([^()]*\\)", "").contains("|"));
        return condition instanceof TextMatch.Regex && !chooses && literal.lookingAt()
                ? Optional.of(new TextMatch.Prefix(literal.group(1)))
                : Optional.empty();
    }
}
