package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Maps;
import dev.toolgate.manifest.Match;
import dev.toolgate.manifest.TextMatch;
import dev.toolgate.policy.match.MatchStrength;
import java.util.Collection;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sorts the heads of requests into the classes that some entries of {@code match} tell apart. */
final class Heads {
    /** A condition on a header, or else on the query. */
    record Field(boolean header, String name, TextMatch condition) {
        static List<Field> of(Match match) {
            return Stream.concat(
                            match.headers().stream().map(one -> new Field(true, one.name(), one.value())),
                            match.queryParams().stream().map(one -> new Field(false, one.name(), one.value())))
                    .toList();
        }

        boolean isOn(Field other) {
            return header == other.header && name.equals(other.name);
        }
    }

    /**
     * @param fields the conditions on headers and the query that hold
     * @param paths how closely each condition on the path is met; null for a path that servers read differently
     * @param examples paths that may be of this class
     */
    record Head(
            String method, Set<Field> fields, @Nullable Map<TextMatch, MatchStrength> paths, List<String> examples) {
        /** The patterns that this class takes to find something. */
        Stream<TextMatch> patterns() {
            return Stream.concat(
                            fields.stream().map(Field::condition),
                            paths == null
                                    ? Stream.empty()
                                    : Maps.filterValues(paths, strength -> strength != MatchStrength.NONE)
                                            .keySet()
                                            .stream())
                    .filter(TextMatch.Regex.class::isInstance);
        }
    }

    /** What it takes to meet one entry, apart from its exact and prefix paths. */
    private record Demand(List<Field> fields, Map<TextMatch, MatchStrength> pattern) {}

    private Heads() {}

    /**
     * @param together how many of the entries may have to hold at once
     * @param twice whether a path may have to meet two conditions by two canonical forms
     */
    static List<Head> of(List<Match> matches, int together, boolean twice, Budget budget) {
        Set<TextMatch> conditions = matches.stream()
                .flatMap(match -> match.paths().stream())
                .collect(Collectors.toCollection(LinkedHashSet::new));
        Map<TextMatch, TextMatch> starts = new LinkedHashMap<>();
        conditions.forEach(condition -> Paths.start(condition).ifPresent(start -> starts.put(condition, start)));
        conditions.addAll(starts.values());
        List<Field> fields = matches.stream()
                .flatMap(match -> Field.of(match).stream())
                .distinct()
                .toList();
        Collection<Paths.Path> paths = Paths.of(conditions, twice, budget);
        List<String> methods = Stream.concat(
                        Stream.of("POST", "GET", "PUT", "DELETE", "PROPFIND"),
                        matches.stream().flatMap(match -> match.methods().stream()))
                .filter(method -> !method.equals("CONNECT"))
                .toList();
        Map<List<Boolean>, String> byMethod = new LinkedHashMap<>();
        methods.forEach(method -> byMethod.putIfAbsent(
                matches.stream().map(match -> match.methods().contains(method)).toList(), method));

        Map<List<MatchStrength>, Head> classes = new LinkedHashMap<>();
        for (List<Demand> demands : budget.choices(
                matches.stream().flatMap(Heads::demands).distinct().toList(), together)) {
            Set<Field> holding = implied(
                    demands.stream().flatMap(demand -> demand.fields().stream()).toList(), fields);
            if (holding == null) {
                continue;
            }
            for (Paths.Path path : paths) {
                Map<TextMatch, MatchStrength> strengths = new LinkedHashMap<>(path.strengths());
                if (!path.exact()) {
                    demands.forEach(demand -> demand.pattern().forEach((pattern, strength) -> {
                        TextMatch start = starts.get(pattern);
                        if (start == null
                                || requireNonNull(strengths.get(start)).atLeast(strength)) {
                            strengths.merge(pattern, strength, MatchStrength::or);
                        }
                    }));
                }
                List<String> examples = strengths.equals(path.strengths()) ? path.examples() : examples(demands, path);
                for (String method : byMethod.values()) {
                    budget.spendSteps(10L + matches.size());
                    Head head = new Head(method, holding, strengths, examples);
                    classes.merge(
                            matches.stream().map(match -> strength(match, head)).toList(),
                            head,
                            (first, next) -> first.examples().isEmpty() ? next : first);
                }
            }
            for (String method : conditions.isEmpty() ? List.<String>of() : byMethod.values()) {
                Head head = new Head(method, holding, null, List.of(Paths.AMBIGUOUS));
                classes.putIfAbsent(
                        Stream.concat(
                                        matches.stream().map(match -> strength(match, head)),
                                        Stream.of(MatchStrength.NONE))
                                .toList(),
                        head);
            }
        }
        return List.copyOf(classes.values());
    }

    private static Stream<Demand> demands(Match match) {
        List<Field> fields = Field.of(match);
        return Stream.concat(
                fields.isEmpty() ? Stream.empty() : Stream.of(new Demand(fields, Map.of())),
                match.paths().stream()
                        .filter(TextMatch.Regex.class::isInstance)
                        .flatMap(pattern -> Stream.of(
                                        MatchStrength.AS_SENT, MatchStrength.CANONICAL, MatchStrength.LOOSE)
                                .map(strength -> new Demand(fields, Map.of(pattern, strength)))));
    }

    /** All that must hold if the wanted conditions do; null if they cannot. */
    private static @Nullable Set<Field> implied(List<Field> wanted, List<Field> all) {
        Set<Field> holding = new LinkedHashSet<>();
        for (Field field : wanted) {
            Field narrowest = narrowest(field, wanted);
            TextMatch known = narrowest.condition();
            for (Field other : all) {
                boolean decided = known instanceof TextMatch.Exact
                        || (known instanceof TextMatch.Prefix && other.condition() instanceof TextMatch.Prefix);
                if (other.isOn(field)
                        && (decided ? other.condition().matches(Paths.text(known)) : wanted.contains(other))) {
                    holding.add(other);
                }
            }
        }
        return holding.containsAll(wanted) ? holding : null;
    }

    /** Of the conditions on the same header or key: an exact one, else the longest prefix, else a pattern. */
    static Field narrowest(Field field, Collection<Field> among) {
        return among.stream()
                .filter(field::isOn)
                .max(Comparator.comparingInt(one -> one.condition() instanceof TextMatch.Exact
                        ? Integer.MAX_VALUE
                        : one.condition() instanceof TextMatch.Prefix prefix
                                ? prefix.value().length()
                                : 0))
                .orElse(field);
    }

    private static List<String> examples(List<Demand> demands, Paths.Path path) {
        return demands.stream()
                .flatMap(demand -> demand.pattern().keySet().stream())
                .flatMap(pattern -> Samples.matching((TextMatch.Regex) pattern).stream())
                .flatMap(found -> Stream.concat(
                        Stream.of(found.startsWith("/") ? found : "/" + found),
                        path.examples().stream().limit(1).map(start -> start + found)))
                .distinct()
                .toList();
    }

    private static MatchStrength strength(Match match, Head head) {
        Map<TextMatch, MatchStrength> paths = requireNonNullElse(head.paths(), Map.of());
        if (!(match.methods().isEmpty() || match.methods().contains(head.method()))
                || !head.fields().containsAll(Field.of(match))) {
            return MatchStrength.NONE;
        }
        return match.paths().stream()
                .map(path -> paths.getOrDefault(path, MatchStrength.NONE))
                .reduce(MatchStrength::or)
                .orElse(MatchStrength.AS_SENT);
    }
}
