package dev.toolgate.manual;

import static dev.toolgate.manual.Markdown.code;
import static dev.toolgate.manual.Markdown.plain;

import com.google.common.base.CaseFormat;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.SetMultimap;
import dev.toolgate.cli.Commands;
import java.lang.reflect.Member;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;

/** Every command and flag, from the same descriptions as {@code --help}. Flags that commands share are listed once. */
final class CommandsPage {
    private static final List<String> COLUMNS = List.of("Flag", "Meaning");

    private final Markdown page = new Markdown();
    private final SetMultimap<Class<?>, String> users = LinkedHashMultimap.create();
    private final SetMultimap<Class<?>, List<String>> rows = LinkedHashMultimap.create();

    static Markdown write() {
        return new CommandsPage()
                .write(Commands.all().getSubcommands().values().stream()
                        .map(CommandLine::getCommandSpec)
                        .filter(command -> !command.usageMessage().hidden())
                        .toList());
    }

    private Markdown write(List<CommandSpec> commands) {
        page.block("# Commands").block("""
                        Every flag has an environment variable: `--admin-listen` is `TOOLGATE_ADMIN_LISTEN`. The flag wins, and a
                        repeatable flag's variable is a list with commas. Sizes are written `4096`, `64KiB` or `1GiB`, and times `500ms`,
                        `30s` or `1h`. Bad input exits 2.""");
        commands.forEach(command -> arguments(command).forEach(each -> users.put(declarer(each), command.name())));
        commands.forEach(this::describe);
        page.block("## Shared flags");
        for (Class<?> group : rows.keySet()) {
            page.block("### " + title(group)).table(COLUMNS, List.copyOf(rows.get(group)));
        }
        return page;
    }

    private void describe(CommandSpec command) {
        page.block("## " + command.name())
                .block(plain(String.join(" ", command.usageMessage().description())));
        List<ArgSpec> own =
                arguments(command).stream().filter(each -> !isShared(each)).toList();
        if (!own.isEmpty()) {
            page.table(COLUMNS, own.stream().map(CommandsPage::row).toList());
        }
        List<ArgSpec> shared =
                arguments(command).stream().filter(this::isShared).toList();
        shared.forEach(each -> rows.put(declarer(each), row(each)));
        if (!shared.isEmpty()) {
            page.block(shared.stream()
                    .map(each -> title(declarer(each)))
                    .distinct()
                    .map(title -> "[%s](#%s)"
                            .formatted(title, title.toLowerCase(Locale.ROOT).replace(' ', '-')))
                    .collect(Collectors.joining(", ", "Also: ", ".")));
        }
        String footer = String.join("\n", command.usageMessage().footer()).strip();
        if (!footer.isEmpty()) {
            page.block("```text\n" + footer + "\n```");
        }
    }

    private boolean isShared(ArgSpec argument) {
        return users.get(declarer(argument)).size() > 1;
    }

    private static List<ArgSpec> arguments(CommandSpec command) {
        return command.args().stream()
                .filter(each -> !each.hidden())
                .filter(each -> !(each instanceof OptionSpec option && (option.usageHelp() || option.versionHelp())))
                .toList();
    }

    private static Class<?> declarer(ArgSpec argument) {
        return ((Member) argument.userObject()).getDeclaringClass();
    }

    private static String title(Class<?> group) {
        String words = CaseFormat.UPPER_CAMEL
                .to(CaseFormat.LOWER_HYPHEN, group.getSimpleName())
                .replace('-', ' ');
        return group.getSimpleName().charAt(0) + words.substring(1);
    }

    private static List<String> row(ArgSpec argument) {
        String name = argument instanceof OptionSpec option
                ? option.longestName() + (option.arity().max() == 0 ? "" : " " + option.paramLabel())
                : argument.paramLabel();
        return List.of(code(name), plain(String.join(" ", argument.description())));
    }
}
