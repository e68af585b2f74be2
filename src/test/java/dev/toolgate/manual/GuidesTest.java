package dev.toolgate.manual;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Program;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Follows each page as a reader would, in one shell. A YAML block that starts with a file's name is saved there. In a
 * {@code console} block, lines after "$ " or "> " are typed, and each other line must be printed; "…" stands for any text.
 */
@Tag("peers")
class GuidesTest {
    private static final Pattern NAMED_FILE = Pattern.compile("# (\\S+\\.yaml)\\n");

    @TempDir
    Path folder;

    static List<Page> pagesWithOutput() throws IOException {
        return Page.all().stream()
                .filter(page -> page.blocks().stream()
                        .anyMatch(block -> block.language().equals("console")))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("pagesWithOutput")
    void theCommandsPrintWhatThePageShows(Page page) throws Exception {
        List<String> script = new ArrayList<>(List.of("exec 2>&1", "cp -r \"$EXAMPLES\" ."));
        List<String> shown = new ArrayList<>();
        for (Page.Block block : page.blocks()) {
            Matcher named = NAMED_FILE.matcher(block.text());
            if (block.language().equals("yaml") && named.lookingAt()) {
                script.add("install -D -m 644 /dev/stdin %s <<'END'\n%sEND".formatted(named.group(1), block.text()));
            } else if (block.language().equals("console")) {
                for (String line : block.text().lines().toList()) {
                    if (line.startsWith("$ ") || line.startsWith("> ")) {
                        script.add(line.substring(2));
                    } else {
                        shown.add(line);
                    }
                }
            }
        }

        try (Program shell = new Program(folder, environment(), List.of("bash", "-c", String.join("\n", script)))) {
            shell.exitCode();

            assertThat(shown).isNotEmpty();
            for (String line : shown) {
                String pattern =
                        Splitter.on('…').splitToStream(line).map(Pattern::quote).collect(Collectors.joining(".*"));
                assertThat(shell.lines()).as(line).anyMatch(printed -> printed.matches(pattern));
            }
        }
    }

    private Map<String, String> environment() throws IOException {
        Path bin = Files.createDirectory(folder.resolve(".bin"));
        Path launcher = Files.writeString(
                bin.resolve("toolgate"),
                "#!/bin/sh\nexec \"$JAVA\" -XX:TieredStopAtLevel=1 %s \"$@\"\n".formatted(Toolgate.class.getName()));
        assertThat(launcher.toFile().setExecutable(true)).isTrue();
        Files.createSymbolicLink(folder.resolve("toolgate"), launcher);
        return Map.of(
                "PATH", bin + ":" + System.getenv("PATH"),
                "LANG", "C.UTF-8",
                "JAVA", Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "CLASSPATH",
                        Splitter.on(':')
                                .splitToStream(System.getProperty("java.class.path"))
                                .map(entry -> Path.of(entry).toAbsolutePath().toString())
                                .collect(Collectors.joining(":")),
                "EXAMPLES", Path.of("examples").toAbsolutePath().toString());
    }
}
