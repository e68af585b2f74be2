package dev.toolgate.manual;

import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A generated page. */
public final class Markdown {
    private static final Pattern SPECIAL_OUTSIDE_CODE = Pattern.compile("(`[^`]*`)|[*<\\[]");

    private final StringBuilder text = new StringBuilder("<!-- Written by scripts/generate. Do not edit. -->\n");

    /** Adds a heading, a paragraph or a block of code. */
    public Markdown block(String markdown) {
        text.append('\n').append(markdown).append('\n');
        return this;
    }

    public Markdown table(List<String> columns, List<List<String>> rows) {
        List<String> rule = columns.stream().map(column -> "---").toList();
        return block(Stream.concat(Stream.of(columns, rule), rows.stream())
                .map(cells -> cells.stream()
                        .map(cell -> cell.replace("|", "\\|"))
                        .collect(Collectors.joining(" | ", "| ", " |")))
                .collect(Collectors.joining("\n")));
    }

    /** Plain text from the code, which must not turn into emphasis, a tag or a link. */
    public static String plain(String text) {
        return SPECIAL_OUTSIDE_CODE
                .matcher(text)
                .replaceAll(found -> Matcher.quoteReplacement((found.group(1) == null ? "\\" : "") + found.group()));
    }

    public static String code(String text) {
        return "`" + text + "`";
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
