package dev.toolgate.mcp;

import com.google.common.collect.Sets;
import com.google.common.hash.Hashing;
import dev.toolgate.mcp.ArgumentSelection.Rule;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/**
 * Collects a message's {@link CallArguments} while {@link Envelope} walks it. At the first ambiguity it stops, even in
 * the middle of a value, and leaves Envelope to skip the rest.
 *
 * <p>Arguments that come before the tool's name are read by the rules of every tool, and narrowed afterwards.
 */
final class CallArgumentsReader {
    private static final int MAX_KEPT_CHARACTERS = 1 << 20;
    private static final int MAX_KEYS_AND_VALUES = 100_000;
    private static final int MAX_NUMBER_LENGTH = 100;
    private static final int MAX_KEPT_DEPTH = 100;

    /** A longer key is remembered by its hash, which has this length. */
    private static final int MAX_KEPT_KEY = 32;

    private static final Set<String> SUBJECTS = Set.of("name", "uri", "ref", "notifications");
    private static final Spellings PROTOCOL = new Spellings(
            Sets.union(SUBJECTS, Set.of("method", "params", "arguments", "type", "resourceSubscriptions")));

    private static final Spellings ANY = new Spellings(Set.of());

    /** Keys that must be spelt just so, since some servers ignore case. */
    private static final class Spellings {
        private final Set<String> exact;
        private final long[] folded;
        private boolean foldAlike;

        Spellings(Set<String> exact) {
            this.exact = exact;
            folded = new long[exact.size()];
            int count = 0;
            for (String key : exact) {
                folded[count++] = FoldedKeys.fingerprint(key);
            }
            Arrays.sort(folded);
            for (int i = 1; i < count; i++) {
                foldAlike |= folded[i] == folded[i - 1];
            }
        }

        boolean watches(long fingerprint) {
            return Arrays.binarySearch(folded, fingerprint) >= 0;
        }
    }

    /** Checks the keys of one object. */
    final class Keys {
        private final Spellings spellings;
        private final Set<String> seen = new HashSet<>();
        private final Set<Long> watched = new HashSet<>();

        private Keys(Spellings spellings) {
            this.spellings = spellings;
        }

        void add(String key) {
            if (ambiguity != null) {
                return;
            }
            long folded = FoldedKeys.fingerprint(key);
            if (!seen.add(
                    key.length() <= MAX_KEPT_KEY
                            ? key
                            : Hashing.murmur3_128().hashUnencodedChars(key).toString())) {
                refuse("a key is repeated, which servers read in different ways");
            } else if (spellings.watches(folded)
                    && (!spellings.exact.contains(key) || (spellings.foldAlike && !watched.add(folded)))) {
                refuse("a key differs only in case from one that is judged, which servers read in different ways");
            }
            hold(1);
        }

        void end() {
            hold(-seen.size());
        }
    }

    private final JsonParser json;
    private final ArgumentSelection selection;
    private final Map<String, @Nullable Object> values = new LinkedHashMap<>();
    private final Map<String, @Nullable Object> subjects = new HashMap<>();
    private @Nullable String ambiguity;
    private long characters;
    private int held;

    /** The rule by which the arguments were read, if they were. */
    private @Nullable Rule applied;

    private @Nullable ArgumentSelection secondPass;

    CallArgumentsReader(JsonParser json, ArgumentSelection selection) {
        this.json = json;
        this.selection = selection;
    }

    /** For the message's top level, or its {@code params}. */
    Keys protocolKeys() {
        return new Keys(PROTOCOL);
    }

    /** Takes a member of {@code params}. {@code text} is its value, if that is a string which was already consumed. */
    void readSubject(String key, @Nullable String text) {
        if (ambiguity == null && SUBJECTS.contains(key)) {
            subjects.put(key, keep(PROTOCOL, text));
        }
    }

    /** Takes the value of {@code arguments}. {@code tool} is null if its name is yet to come. */
    void readArguments(@Nullable String tool) {
        Rule rule = ambiguity != null || json.hasToken(JsonToken.VALUE_NULL) ? null : selection.merged(tool);
        if (rule == null) {
            return;
        }
        applied = rule;
        if (!json.isExpectedStartObjectToken()) {
            refuse("the arguments are not an object");
            return;
        }
        Spellings read = new Spellings(rule.keys());
        members(read, argument -> {
            if (rule.reads(argument)) {
                count(argument.length());
                values.put(argument, keep(read, null));
            } else {
                refuseRepeatedKeys();
            }
        });
    }

    /** Adds to {@code call} what those rules read of the object that has just begun, as if it were a call's arguments. */
    static CallArguments readBody(JsonParser json, List<Rule> rules, CallArguments call) {
        CallArgumentsReader reader = new CallArgumentsReader(json, new ArgumentSelection(rules));
        reader.readArguments(null);
        return new CallArguments(
                reader.ambiguity, call.values(), call.subjects(), Collections.unmodifiableMap(reader.values), null);
    }

    /** {@code tool} is null if the message turned out to call none. The result is void if a {@link #secondPass} is due. */
    CallArguments finish(@Nullable String tool) {
        Rule own = tool == null || applied == null ? null : selection.merged(tool);
        if (applied != null && !applied.equals(own)) {
            // Another tool's rule may have caused the ambiguity, or hidden one by reading a key in another case.
            if (ambiguity != null || new Spellings(applied.keys()).foldAlike) {
                secondPass = new ArgumentSelection(own == null ? List.of() : List.of(own));
            }
            values.keySet().removeIf(argument -> own == null || !own.reads(argument));
        }
        return ambiguity == null
                ? new CallArguments(null, Collections.unmodifiableMap(values), Collections.unmodifiableMap(subjects))
                : new CallArguments(ambiguity, Map.of(), Map.of());
    }

    /** The called tool's rules alone, if the message must be read again by them. */
    @Nullable
    ArgumentSelection secondPass() {
        return secondPass;
    }

    private void members(Spellings spellings, Consumer<String> readValue) {
        Keys keys = new Keys(spellings);
        while (ambiguity == null && json.nextToken() != JsonToken.END_OBJECT) {
            String key = json.currentName();
            json.nextToken();
            keys.add(key);
            readValue.accept(key);
        }
        keys.end();
    }

    private void items(Runnable readValue) {
        while (ambiguity == null && json.nextToken() != JsonToken.END_ARRAY) {
            readValue.run();
        }
    }

    private void refuseRepeatedKeys() {
        if (json.isExpectedStartObjectToken()) {
            checkDepth();
            members(ANY, key -> refuseRepeatedKeys());
        } else if (json.isExpectedStartArrayToken()) {
            checkDepth();
            items(this::refuseRepeatedKeys);
        }
    }

    private @Nullable Object keep(Spellings spellings, @Nullable String consumed) {
        hold(1);
        checkDepth();
        if (json.isExpectedStartObjectToken()) {
            Map<String, @Nullable Object> object = new LinkedHashMap<>();
            members(spellings, key -> {
                count(key.length());
                object.put(key, keep(spellings, null));
            });
            return Collections.unmodifiableMap(object);
        }
        if (json.isExpectedStartArrayToken()) {
            List<@Nullable Object> array = new ArrayList<>();
            items(() -> array.add(keep(spellings, null)));
            return Collections.unmodifiableList(array);
        }
        String text = consumed == null ? Envelope.string(json) : consumed;
        if (text != null) {
            count(text.length());
            return text;
        }
        if (json.currentToken().isNumeric()) {
            return number();
        }
        return json.currentToken().isBoolean() ? json.getBooleanValue() : null;
    }

    private @Nullable Object number() {
        if (json.getStringLength() > MAX_NUMBER_LENGTH) {
            refuse("a number that is judged is longer than " + MAX_NUMBER_LENGTH + " characters");
            return null;
        }
        Number number = JsonNumbers.parse(json.getString());
        if (number == null) {
            refuse("a number that is judged does not fit a double, which servers read in different ways");
        }
        return number;
    }

    private void refuse(String why) {
        ambiguity = Objects.requireNonNullElse(ambiguity, why);
    }

    private void count(int more) {
        characters += more;
        if (characters >= MAX_KEPT_CHARACTERS) {
            refuse("the text that is judged is over the limit of " + MAX_KEPT_CHARACTERS + " characters");
        }
    }

    private void hold(int change) {
        held += change;
        if (held > MAX_KEYS_AND_VALUES) {
            refuse("the message has over " + MAX_KEYS_AND_VALUES + " keys and values to judge");
        }
    }

    private void checkDepth() {
        if (json.streamReadContext().getNestingDepth() > MAX_KEPT_DEPTH) {
            refuse("what is judged is nested deeper than " + MAX_KEPT_DEPTH + " levels");
        }
    }
}
