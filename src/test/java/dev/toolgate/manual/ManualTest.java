package dev.toolgate.manual;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import dev.toolgate.cli.Commands;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.policy.decision.Reason;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ManualTest {
    private static final String PAGES = "dev.toolgate.manual.Page#all";
    private static final Pattern COMMAND =
            Pattern.compile("(?m)^(?:\\$ |\\./)?toolgate ((?:'[^']*'|\"[^\"]*\"|[^|<>&#\\n])+)");
    private static final Pattern WORD = Pattern.compile("(?:'[^']*'|\"[^\"]*\"|\\S)+");

    @Test
    void theGeneratedPagesAreCurrent() throws IOException {
        ReferencePages.all()
                .forEach((file, page) -> assertThat(file)
                        .as("%s, which scripts/generate writes", file)
                        .usingCharset(UTF_8)
                        .hasContent(page.toString()));
    }

    @Test
    void everyReasonIsExplained() throws IOException {
        assertThat(Files.readString(Path.of("docs/reference/reasons.md")))
                .contains(Stream.of(Reason.values())
                        .map(reason -> "| `" + reason.code() + "` |")
                        .toList());
    }

    @Test
    void theReadmeLeadsToEveryPage() throws IOException {
        assertThat(new Page(Path.of("README.md")).links().stream().map(link -> Path.of(link.replaceAll("#.*", ""))))
                .containsAll(Page.all().stream()
                        .map(Page::file)
                        .filter(file -> !file.endsWith("README.md"))
                        .toList());
    }

    @ParameterizedTest
    @MethodSource(PAGES)
    void linksLeadSomewhere(Page page) {
        for (String link : page.links()) {
            String[] parts = link.split("#", 2);
            Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
            assertThat(target).as(link).exists();
            if (parts.length == 2) {
                assertThat(new Page(target).anchors()).as(link).contains(parts[1]);
            }
        }
    }

    @ParameterizedTest
    @MethodSource(PAGES)
    void manifestsAreValid(Page page) {
        for (Page.Block block : page.blocks()) {
            if (block.language().equals("yaml") && block.text().contains("apiVersion: ")) {
                assertThat(ManifestFile.ofYaml("sample", block.text().getBytes(UTF_8)))
                        .matches(ManifestFile::isValid);
            }
        }
    }

    /** {@link GuidesTest} runs those that need no cluster or server. */
    @ParameterizedTest
    @MethodSource(PAGES)
    void commandsAndTheirFlagsExist(Page page) {
        List<MatchResult> commands = page.blocks().stream()
                .filter(block -> List.of("sh", "console").contains(block.language()))
                .flatMap(block -> COMMAND.matcher(block.text().replaceAll("\\\\\\n>?", ""))
                        .results())
                .toList();
        for (MatchResult command : commands) {
            String[] words = WORD.matcher(command.group(1))
                    .results()
                    .map(word -> word.group().replaceAll("['\"]", ""))
                    .toArray(String[]::new);
            assertThatCode(() -> Commands.all().parseArgs(words))
                    .as(command.group())
                    .doesNotThrowAnyException();
        }
    }
}
