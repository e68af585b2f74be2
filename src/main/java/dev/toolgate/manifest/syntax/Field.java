package dev.toolgate.manifest.syntax;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Ascii;
import com.google.common.primitives.Longs;
import dev.toolgate.expression.Compiled;
import dev.toolgate.manifest.syntax.Node.Mapping;
import dev.toolgate.manifest.syntax.Node.Null;
import dev.toolgate.manifest.syntax.Node.Scalar;
import dev.toolgate.manifest.syntax.Node.Sequence;
import dev.toolgate.net.Addresses;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A value at some path in a document; it may be absent. A wrong value is reported and read as a default, so one pass
 * finds every error; the caller then discards what it built.
 *
 * <p>A key with no value is an error unless {@link #nullable} says otherwise. An API server drops such a key, which
 * turns a half-written {@code toolNames:} into "every tool".
 */
public final class Field {
    private static final int MAX_QUOTED = 80;
    /** A failure may come at the end of much work, so only the first twenty of an object are looked for. */
    private static final long FAILED_WEIGHT = Compiled.MAX_WEIGHT / 20;

    private static final Set<String> TRUE = Set.of("true", "yes", "on", "y");
    private static final Set<String> FALSE = Set.of("false", "no", "off", "n");

    private final @Nullable Node node;
    private final int line;
    private final String path;
    private final Problems problems;
    private boolean failed;
    private boolean quotable = true;

    private Field(@Nullable Node node, int line, String path, Problems problems) {
        this.node = node;
        this.line = node == null ? line : node.line();
        this.path = path;
        this.problems = problems;
    }

    public static Field root(Node node, Problems problems) {
        return new Field(node, node.line(), "", problems);
    }

    public Location location() {
        return problems.at(line);
    }

    public boolean isPresent() {
        return node != null;
    }

    public boolean failed() {
        return failed;
    }

    /** Reports the first error of this field; any more would only follow from it. */
    public void fail(String message) {
        if (!failed) {
            problems.add(line, path, message);
        }
        failed = true;
    }

    /** This field, taking a key with no value as absent. */
    public Field nullable() {
        return node instanceof Null ? new Field(null, line, path, problems) : this;
    }

    /** Marks this field as secret, so that no error quotes its value. */
    public Field unquotable() {
        quotable = false;
        return this;
    }

    public boolean is(Class<? extends Node> type) {
        return type.isInstance(node);
    }

    /** Checks that a mapping has just one of these keys, and says which; "" if it has none. */
    public String exactlyOne(String... choices) {
        List<String> present =
                Stream.of(choices).filter(key -> getOrMisspelt(key).isPresent()).toList();
        if (node != null && present.size() != 1) {
            fail("needs exactly one of " + String.join(", ", choices));
        }
        return present.isEmpty() ? "" : present.get(0);
    }

    /** The name of an entry, which no other entry of its list may have. */
    public String unique(Format format, Set<String> taken) {
        String name = text(format);
        if (!taken.add(name)) {
            fail("another entry is named " + quote(name));
        }
        return name;
    }

    public Set<String> keys() {
        return node instanceof Mapping mapping ? mapping.entries().keySet() : Set.of();
    }

    public Field get(String key) {
        Node value = node instanceof Mapping mapping ? mapping.entries().get(key) : null;
        return new Field(value, line, (path.isEmpty() ? "" : path + ".") + shorten(key), problems);
    }

    /** The field of that name, else the one that misspells it. */
    public Field getOrMisspelt(String key) {
        return get(keys().contains(key) ? key : requireNonNullElse(Spelling.nearest(key, keys()), key));
    }

    /** As {@link #get}, for a mapping whose unknown keys are reported: a misspelt key needs no second error. */
    public Field require(String key) {
        Field field = get(key);
        if (!field.isPresent()) {
            field.failed = !(node instanceof Mapping) || getOrMisspelt(key).isPresent();
            field.fail("required field is missing");
        }
        return field;
    }

    /** Checks that this is a mapping, with any keys. */
    public Field mapping() {
        if (node != null && !(node instanceof Mapping)) {
            expected("a mapping", "; write {} for an empty one");
        }
        return this;
    }

    /** Checks that this is a mapping with no other keys than these. */
    public Field only(String... known) {
        List<String> names = List.of(known);
        for (String key : mapping().keys()) {
            if (!names.contains(key)) {
                get(key).fail("unknown field; " + Spelling.hint(key, names));
            }
        }
        return this;
    }

    /** Checks that this is a mapping, in which any other key is fine unless it misspells one of these. */
    public Field including(String... read) {
        List<String> names = List.of(read);
        for (String key : mapping().keys()) {
            if (!names.contains(key) && Spelling.nearest(key, names) != null) {
                get(key).fail("unknown field; " + Spelling.hint(key, names));
            }
        }
        return this;
    }

    /** Refuses a feature that is not built, unless it is an empty list and so asks for nothing. */
    public void unsupported() {
        if (node != null && !(node instanceof Sequence list && list.items().isEmpty())) {
            fail("not supported by this version of Toolgate");
        }
    }

    public List<Field> items() {
        if (!(node instanceof Sequence list)) {
            if (node != null) {
                expected("a list", "; give it entries, or remove the key");
            }
            return List.of();
        }
        List<Field> items = new ArrayList<>();
        for (Node item : list.items()) {
            items.add(new Field(item, line, path + "[" + items.size() + "]", problems));
        }
        return items;
    }

    public List<Field> items(int min, int max) {
        List<Field> items = items();
        if (node != null && items.size() < min) {
            fail("needs at least " + min + " entry");
        } else if (items.size() > max) {
            fail("has " + items.size() + " entries; the limit is " + max);
        }
        return items;
    }

    public <T> List<T> list(Function<Field, T> reader) {
        return items().stream().map(reader).toList();
    }

    public <T> List<T> nonEmptyList(Function<Field, T> reader) {
        return items(1, Integer.MAX_VALUE).stream().map(reader).toList();
    }

    /** The text as written, or "" if absent. {@code 1.10} and {@code no} are text where text is expected. */
    public String text() {
        if (node instanceof Scalar scalar) {
            return scalar.text();
        }
        if (node != null) {
            expected("text", "");
        }
        return "";
    }

    public String nonEmptyText(int maxLength) {
        String text = text(maxLength);
        if (node != null && text.isEmpty()) {
            fail("must not be empty");
        }
        return text;
    }

    public String text(int maxLength) {
        String text = text();
        if (text.codePointCount(0, text.length()) > maxLength) {
            fail("is longer than " + maxLength + " characters");
        }
        return text;
    }

    public String text(Format format) {
        String text = text(format.maxLength());
        if (node != null && !failed && !format.accepts(text)) {
            fail(quote(text) + " is not " + format.description());
        }
        return text;
    }

    /**
     * Parses the text. Empty if it is absent, or if the parser throws an {@link IllegalArgumentException}, which is
     * reported.
     */
    public <T> Optional<T> parsed(Function<String, T> parser) {
        String text = text();
        try {
            return node == null || failed ? Optional.empty() : Optional.of(parser.apply(text));
        } catch (IllegalArgumentException e) {
            fail(String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    /** As {@link #parsed}, within the limit on what one object may compile. */
    public <T extends Compiled> Optional<T> compiled(Function<String, T> compiler) {
        if (node == null || failed || problems.isOverweight()) {
            return Optional.empty();
        }
        Optional<T> value = parsed(compiler);
        problems.weigh(value.map(Compiled::weight).orElse(FAILED_WEIGHT));
        if (problems.isOverweight()) {
            fail("the patterns and expressions of this object are too large together; split it");
        }
        return value;
    }

    /** The one JSON value that this text holds; absent if there is no text, or it holds anything else. */
    public Field json() {
        byte[] text = text().getBytes(UTF_8);
        try {
            List<Node> values = JsonDocuments.parseAt(line, text, problems);
            if (values.size() == 1) {
                return new Field(values.get(0), line, path, problems);
            }
            if (text.length > 0) {
                fail("must hold one JSON value");
            }
        } catch (SyntaxException e) {
            fail(String.valueOf(e.getMessage()));
        }
        return new Field(null, line, path, problems);
    }

    /** An IP address. Kubernetes writes one that is not yet assigned as empty text. */
    public Optional<InetAddress> address() {
        return text().isEmpty() ? Optional.empty() : parsed(Addresses::parse);
    }

    /** One of {@code choices}; the first if absent. */
    public String oneOf(String... choices) {
        String text = text();
        if (node != null && !List.of(choices).contains(text)) {
            fail("unknown value " + quote(text) + "; " + Spelling.hint(text, List.of(choices)));
        }
        return node == null || failed ? choices[0] : text;
    }

    /** A constant of an enum whose {@code toString} is its spelling in a manifest. */
    public <E extends Enum<E>> E oneOf(Class<E> type, E fallback) {
        List<E> constants = List.of(type.getEnumConstants());
        List<String> names = constants.stream().map(String::valueOf).toList();
        String name = oneOf(names.toArray(String[]::new));
        return node == null || failed ? fallback : constants.get(names.indexOf(name));
    }

    public int integer(int min, int max, int fallback) {
        if (node == null) {
            return fallback;
        }
        String text = unquoted();
        Long number = Longs.tryParse(text);
        // YAML reads a leading zero as octal, so only the usual spelling is safe.
        if (number == null || number < min || number > max || !number.toString().equals(text)) {
            expected("a whole number from " + min + " to " + max, "");
            return fallback;
        }
        return number.intValue();
    }

    /** False if absent. The YAML 1.1 spellings count, as they do for kubectl. */
    public boolean flag() {
        if (node != null && !isFlag()) {
            expected("true or false", "");
        }
        return TRUE.contains(Ascii.toLowerCase(unquoted()));
    }

    public boolean isFlag() {
        String text = Ascii.toLowerCase(unquoted());
        return TRUE.contains(text) || FALSE.contains(text);
    }

    public static String quote(String text) {
        return '"' + shorten(text) + '"';
    }

    private static String shorten(String text) {
        return Ascii.truncate(text, MAX_QUOTED, "...");
    }

    public String unquoted() {
        return node instanceof Scalar scalar && !scalar.quoted() ? scalar.text() : "";
    }

    private void expected(String what, String fixForNoValue) {
        if (node instanceof Scalar scalar) {
            // Never quote a document that is one scalar: it could be a key file.
            String shown = scalar.quoted() ? "the text " + quote(scalar.text()) : shorten(scalar.text());
            fail("must be " + what + ", not " + (quotable && !path.isEmpty() ? shown : "text"));
        } else if (node instanceof Null) {
            fail("has no value, but must be " + what + fixForNoValue);
        } else {
            fail("must be " + what + ", not " + (node instanceof Mapping ? "a mapping" : "a list"));
        }
    }
}
