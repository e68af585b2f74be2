package dev.toolgate.expression;

import com.google.common.base.CharMatcher;
import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a template into tokens, dropping comments and the space that trim markers remove. */
final class TemplateLexer {
    enum Kind {
        TEXT,
        OPEN,
        CLOSE,
        STRING,
        CHARACTER,
        NUMBER,
        FIELD,
        VARIABLE,
        WORD,
        SYMBOL,
        END
    }

    /** A token is {@code spaced} if white space comes before it. */
    record Token(Kind kind, String text, int line, boolean spaced) {
        boolean is(String symbolOrWord) {
            return (kind == Kind.SYMBOL || kind == Kind.WORD) && text.equals(symbolOrWord);
        }
    }

    private static final CharMatcher SPACE = CharMatcher.anyOf(" \t\r\n");
    private static final Pattern OPEN = Pattern.compile("\\{\\{(-[ \t\r\n])?");
    private static final Pattern CLOSE = Pattern.compile("([ \t\r\n]-)?}}");
    private static final ImmutableMap<Kind, Pattern> OPERANDS = ImmutableMap.of(
            Kind.STRING, Pattern.compile("\"(?:[^\"\\\\\n]++|\\\\.)*+\"|`[^`]*+`"),
            Kind.CHARACTER, Pattern.compile("'(?:[^'\\\\\n]++|\\\\.)*+'"),
            Kind.NUMBER, Pattern.compile("[+-]?\\.?\\d(?:[eEpP][+-]|[\\w.])*+"),
            Kind.FIELD, Pattern.compile("\\.[\\p{L}\\p{Nd}_]++"),
            Kind.VARIABLE, Pattern.compile("\\$[\\p{L}\\p{Nd}_]*+"),
            Kind.WORD, Pattern.compile("[\\p{L}\\p{Nd}_]++"),
            Kind.SYMBOL, Pattern.compile(":=|[=|(),.]"));

    private final List<Token> tokens = new ArrayList<>();
    private final String source;
    private int at;
    private int line = 1;

    private TemplateLexer(String source) {
        this.source = source;
    }

    static List<Token> tokens(String source) {
        return new TemplateLexer(source).all();
    }

    private List<Token> all() {
        Matcher open = OPEN.matcher(source);
        while (open.find(at)) {
            String text = source.substring(at, open.start());
            text(open.group(1) == null ? text : SPACE.trimTrailingFrom(text));
            advance(open.end());
            Matcher close = source.startsWith("/*", at) ? comment() : action();
            advance(close.end());
            while (close.group(1) != null && at < source.length() && SPACE.matches(source.charAt(at))) {
                advance(at + 1);
            }
        }
        text(source.substring(at));
        tokens.add(new Token(Kind.END, "the end", line, false));
        return tokens;
    }

    private void text(String text) {
        if (!text.isEmpty()) {
            tokens.add(new Token(Kind.TEXT, text, line, false));
        }
    }

    private Matcher comment() {
        int end = source.indexOf("*/", at + 2);
        if (end < 0) {
            throw Failure.invalid(line, "a comment is not closed");
        }
        advance(end + 2);
        Matcher close = here(CLOSE);
        if (!close.lookingAt()) {
            throw Failure.invalid(line, "}} must follow a comment directly");
        }
        return close;
    }

    private Matcher action() {
        int opened = line;
        tokens.add(new Token(Kind.OPEN, "{{", line, false));
        boolean spaced = false;
        while (at < source.length()) {
            Matcher close = here(CLOSE);
            if (close.lookingAt()) {
                tokens.add(new Token(Kind.CLOSE, "}}", line, spaced));
                return close;
            }
            boolean space = SPACE.matches(source.charAt(at));
            advance(space ? at + 1 : operand(spaced));
            spaced = space;
        }
        throw Failure.invalid(opened, "{{ is not closed");
    }

    private int operand(boolean spaced) {
        for (Map.Entry<Kind, Pattern> operand : OPERANDS.entrySet()) {
            Matcher matcher = here(operand.getValue());
            if (matcher.lookingAt()) {
                tokens.add(new Token(operand.getKey(), matcher.group(), line, spaced));
                return matcher.end();
            }
        }
        String found = Character.toString(source.codePointAt(at));
        throw Failure.invalid(
                line,
                switch (found) {
                    case "\"", "`", "'" -> "a quotation is not closed";
                    case "-" -> "unexpected -; for a key with a hyphen, write index .Map \"the-key\"";
                    default -> "unexpected " + found;
                });
    }

    private Matcher here(Pattern pattern) {
        return pattern.matcher(source).region(at, source.length());
    }

    private void advance(int to) {
        for (; at < to; at++) {
            line += source.charAt(at) == '\n' ? 1 : 0;
        }
    }
}
