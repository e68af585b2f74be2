package dev.toolgate.manual;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** A page of the manual. */
record Page(Path file) {
    private static final Pattern FENCED = Pattern.compile("(?ms)^```(\\w*)\\n(.*?)^```$");

    record Block(String language, String text) {}

    static List<Page> all() throws IOException {
        try (Stream<Path> docs = Files.walk(Path.of("docs"))) {
            return Stream.concat(
                            Stream.of("README.md", "CONTRIBUTING.md", "SECURITY.md")
                                    .map(Path::of),
                            docs)
                    .filter(file -> file.toString().endsWith(".md"))
                    .sorted()
                    .map(Page::new)
                    .toList();
        }
    }

    List<Block> blocks() {
        return FENCED.matcher(text())
                .results()
                .map(found -> new Block(found.group(1), found.group(2)))
                .toList();
    }

    List<String> links() {
        return find("]\\(((?!https://)[^)\\s]+)\\)");
    }

    /** As GitHub makes them from the headings. */
    List<String> anchors() {
        return find("(?m)^#+ (.*)").stream()
                .map(heading -> heading.toLowerCase(Locale.ROOT)
                        .replaceAll("[^\\w -]", "")
                        .replace(' ', '-'))
                .toList();
    }

    private List<String> find(String pattern) {
        return Pattern.compile(pattern)
                .matcher(FENCED.matcher(text()).replaceAll(""))
                .results()
                .map(found -> found.group(1))
                .toList();
    }

    private String text() {
        try {
            return Files.readString(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String toString() {
        return file.toString();
    }
}
