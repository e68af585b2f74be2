package dev.toolgate.analysis.diff;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CharMatcher;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.SetMultimap;
import dev.toolgate.expression.ArgumentRule;
import dev.toolgate.manifest.TextMatch;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Makes up values. Those for patterns and expressions are only guesses, which a replay must confirm. */
final class Samples {
    private static final Pattern LITERAL = Pattern.compile("\"([^\"\\\\]*)\"|'([^'\\\\]*)'|\\b(\\d{1,15})\\b");
    private static final int MAX_ARGUMENTS = 200;

    private Samples() {}

    /** A value like that one, and none of those that are taken. */
    static String other(String wanted, Collection<String> taken) {
        String value = wanted;
        for (int i = 2; taken.contains(value); i++) {
            value = wanted + i;
        }
        return value;
    }

    /** A text that starts with the stem, and with none of the longer ones in any case. */
    static String beyond(String stem, Collection<String> others) {
        // The letters of other scripts make sure that the search ends.
        return IntStream.concat("xyzqwkjvbcdfghlmnprstaeiou0123456789".chars(), IntStream.range(0x4e00, 0xa000))
                .mapToObj(letter -> stem + (char) letter)
                .filter(text ->
                        others.stream().noneMatch(other -> other.regionMatches(true, 0, text, 0, text.length())))
                .findFirst()
                .orElseThrow();
    }

    /** Texts that the pattern may find: with the first of each choice, and with the last. */
    static List<String> matching(TextMatch.Regex regex) {
        String plain = regex.pattern()
                .pattern()
                .replaceAll("\\(\\?[a-zA-Z]+\\)|\\\\[bAz]|(?<![\\[\\\\])\\^|(?<!\\\\)\\$", "")
                .replaceAll("\\[\\^[^]]*]|\\\\[wS]", "x")
                .replaceAll("\\[\\\\?(.)[^]]*]", "$1")
                .replace("\\d", "1")
                .replace("\\s", " ")
                .replaceAll("(?<!\\\\)\\.\\*|(?<!\\\\)(\\?:|[*+?])", "");
        String counted = Pattern.compile("(.)\\{(\\d{1,3})[,\\d]*}")
                .matcher(plain)
                .replaceAll(count -> Matcher.quoteReplacement(count.group(1).repeat(Integer.parseInt(count.group(2)))));
        return Stream.of(
                        counted.replaceAll("\\(([^()|]*)[^()]*\\)", "$1").replaceAll("\\|.*", ""),
                        counted.replaceAll("\\((?:[^()]*\\|)?([^()|]*)\\)", "$1")
                                .replaceAll(".*\\|", ""))
                .map(text -> text.replace("\\", ""))
                .flatMap(text -> Stream.of(text, text + "x"))
                .distinct()
                .toList();
    }

    /** Arguments made of the keys and constants in those rules, starting with none. */
    static List<ObjectNode> arguments(List<ArgumentRule> rules) {
        JsonNodeFactory json = JsonNodeFactory.instance;
        SetMultimap<String, JsonNode> values =
                MultimapBuilder.treeKeys().linkedHashSetValues().build();
        for (ArgumentRule rule : rules) {
            for (String key : rule.keys()) {
                LITERAL.matcher(rule.toString()).results().forEach(literal -> {
                    if (literal.group(3) != null) {
                        long number = Long.parseLong(literal.group(3));
                        LongStream.of(number, number + 1, number - 1)
                                .forEach(near -> values.put(key, json.numberNode(near)));
                    } else {
                        String text = requireNonNullElse(literal.group(1), literal.group(2));
                        readings(text, rule.toString()).forEach(value -> values.put(key, json.stringNode(value)));
                    }
                });
                values.putAll(key, List.of(json.stringNode("x"), json.booleanNode(true), json.booleanNode(false)));
            }
        }
        List<ObjectNode> all = new ArrayList<>(List.of(json.objectNode()));
        for (String key : values.keySet()) {
            for (ObjectNode partial : List.copyOf(all)) {
                values.get(key).stream()
                        .limit(Math.max(0, MAX_ARGUMENTS - all.size()))
                        .toList()
                        .forEach(value -> all.add(partial.deepCopy().set(key, value)));
            }
        }
        return all;
    }

    /** A constant as it is, and as what the functions of that expression would take it to hold. */
    private static Stream<String> readings(String text, String expression) {
        if (expression.contains("pathWithin") && text.startsWith("/")) {
            return Stream.of(CharMatcher.is('/').trimTrailingFrom(text) + "/x");
        }
        return expression.contains("hostWithin") || expression.contains("urlHost")
                ? Stream.of("https://" + text + "/", text)
                : Stream.of(text);
    }
}
