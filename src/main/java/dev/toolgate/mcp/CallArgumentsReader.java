package dev.toolgate.mcp;

import com.google.common.collect.Sets;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads the {@link CallArguments} of a message that is known to be well-formed. What is not wanted is never held. */
final class CallArgumentsReader {
    private static final int MAX_KEPT_CHARACTERS = 1 << 20;
    private static final int MAX_KEYS_AND_VALUES = 100_000;
    private static final int MAX_NUMBER_LENGTH = 100;
    private static final int MAX_KEPT_DEPTH = 100;
    private static final Set<String> SUBJECTS = Set.of("name", "uri", "ref", "notifications");
    private static final Spellings PROTOCOL = new Spellings(
            Sets.union(SUBJECTS, Set.of("method", "params", "arguments", "type", "resourceSubscriptions")));

    private static final class Doubt extends RuntimeException {
        Doubt(String why) {
            super(why, null, false, false);
        }
    }

    /** Keys that must be spelt just so, since some servers ignore case. */
    private record Spellings(Set<String> exact, Set<Long> folded) {
        Spellings(Set<String> exact) {
            this(exact, exact.stream().map(FoldedKeys::fingerprint).collect(Collectors.toSet()));
        }

        boolean watches(String key) {
            return folded.contains(FoldedKeys.fingerprint(key));
        }
    }

    private final JsonParser json;
    private final CallArguments.@Nullable Wanted wanted;
    private final Map<String, @Nullable Object> arguments = new LinkedHashMap<>();
    private final Map<String, @Nullable Object> subjects = new HashMap<>();
    private long characters;
    private int held;

    private CallArgumentsReader(JsonParser json, CallArguments.@Nullable Wanted wanted) {
        this.json = json;
        this.wanted = wanted;
    }

    /** With nothing {@code wanted}, the arguments are not looked at. */
    static CallArguments read(JsonParser json, CallArguments.@Nullable Wanted wanted) {
        CallArgumentsReader reader = new CallArgumentsReader(json, wanted);
        try {
            json.nextToken();
            reader.members(PROTOCOL, key -> {
                if (key.equals("params") && json.isExpectedStartObjectToken()) {
                    reader.members(PROTOCOL, reader::parameter);
                }
            });
            return new CallArguments(null, reader.arguments, reader.subjects);
        } catch (Doubt doubt) {
            return new CallArguments(doubt.getMessage(), Map.of(), Map.of());
        }
    }

    private void parameter(String key) {
        if (SUBJECTS.contains(key)) {
            subjects.put(key, keep(PROTOCOL));
        } else if (key.equals("arguments") && wanted != null && !json.hasToken(JsonToken.VALUE_NULL)) {
            if (!json.isExpectedStartObjectToken()) {
                throw new Doubt("the arguments are not an object");
            }
            CallArguments.Wanted which = wanted;
            Spellings read = new Spellings(which.keys());
            members(read, argument -> {
                if (which.all() || which.keys().contains(argument)) {
                    count(argument.length());
                    arguments.put(argument, keep(read));
                } else {
                    refuseRepeatedKeys();
                }
            });
        }
    }

    /** Visits each member of the current object, and passes over whatever the visitor leaves. */
    private void members(Spellings spellings, Consumer<String> visitor) {
        Set<HashCode> seen = new HashSet<>();
        Set<Long> watched = new HashSet<>();
        for (String key = json.nextName(); key != null; key = json.nextName()) {
            json.nextToken();
            if (!seen.add(Hashing.murmur3_128().hashUnencodedChars(key))) {
                throw new Doubt("a key is repeated, which servers read in different ways");
            }
            if (spellings.watches(key)
                    && !(spellings.exact().contains(key) && watched.add(FoldedKeys.fingerprint(key)))) {
                throw new Doubt(
                        "a key differs only in case from one that is judged, which servers read in different ways");
            }
            hold(1);
            visitor.accept(key);
            Envelope.skip(json);
        }
        hold(-seen.size());
    }

    private void refuseRepeatedKeys() {
        if (json.isExpectedStartObjectToken()) {
            checkDepth();
            members(new Spellings(Set.of(), Set.of()), key -> refuseRepeatedKeys());
        } else if (json.isExpectedStartArrayToken()) {
            checkDepth();
            while (json.nextToken() != JsonToken.END_ARRAY) {
                refuseRepeatedKeys();
            }
        }
    }

    private @Nullable Object keep(Spellings spellings) {
        hold(1);
        checkDepth();
        switch (json.currentToken()) {
            case START_OBJECT -> {
                Map<String, @Nullable Object> object = new LinkedHashMap<>();
                members(spellings, key -> {
                    count(key.length());
                    object.put(key, keep(spellings));
                });
                return object;
            }
            case START_ARRAY -> {
                List<@Nullable Object> array = new ArrayList<>();
                while (json.nextToken() != JsonToken.END_ARRAY) {
                    array.add(keep(spellings));
                }
                return array;
            }
            default -> {
                return scalar();
            }
        }
    }

    private @Nullable Object scalar() {
        if (json.currentToken().isNumeric()) {
            if (json.getStringLength() > MAX_NUMBER_LENGTH) {
                throw new Doubt("a number that is judged is longer than " + MAX_NUMBER_LENGTH + " characters");
            }
            Long whole = Longs.tryParse(json.getString());
            return whole != null ? whole : (Object) Double.valueOf(json.getString());
        }
        String text = Envelope.string(json);
        if (text != null) {
            count(text.length());
            return text;
        }
        return json.currentToken().isBoolean() ? json.getBooleanValue() : null;
    }

    private void count(int more) {
        characters += more;
        if (characters >= MAX_KEPT_CHARACTERS) {
            throw new Doubt("the text that is judged is over the limit of " + MAX_KEPT_CHARACTERS + " characters");
        }
    }

    private void hold(int change) {
        held += change;
        if (held > MAX_KEYS_AND_VALUES) {
            throw new Doubt("the message has over " + MAX_KEYS_AND_VALUES + " keys and values to judge");
        }
    }

    private void checkDepth() {
        if (json.streamReadContext().getNestingDepth() > MAX_KEPT_DEPTH) {
            throw new Doubt("what is judged is nested deeper than " + MAX_KEPT_DEPTH + " levels");
        }
    }
}
