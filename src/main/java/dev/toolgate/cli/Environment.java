package dev.toolgate.cli;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.ParseResult;

/** Gives every flag an environment variable: {@code --admin-listen} is {@code TOOLGATE_ADMIN_LISTEN}. */
final class Environment {
    private static final String PREFIX = "TOOLGATE_";
    private static final Splitter LIST = Splitter.on(',').trimResults().omitEmptyStrings();

    private Environment() {}

    /** The arguments, with a flag added for each variable whose own flag is absent. */
    static String[] added(List<String> arguments, Map<String, String> environment) {
        List<String> all = new ArrayList<>(arguments);
        if (environment.keySet().stream()
                .noneMatch(name -> name.startsWith(PREFIX) && !name.equals("TOOLGATE_JAVA_OPTS"))) {
            return all.toArray(String[]::new);
        }
        // A first, forgiving parse finds the command and the flags that were given.
        CommandLine scratch = Toolgate.commandLine(arguments, Map.of());
        scratch.getSubcommands()
                .values()
                .forEach(command -> command.getCommandSpec().parser().collectErrors(true));
        scratch.getCommandSpec().parser().collectErrors(true);
        ParseResult command = scratch.parseArgs(all.toArray(String[]::new)).subcommand();
        if (command != null) {
            int afterName = all.indexOf(command.commandSpec().name()) + 1;
            for (OptionSpec option : command.commandSpec().options()) {
                String value = environment.getOrDefault(variable(option), "");
                if (!value.isEmpty()
                        && !option.usageHelp()
                        && !option.versionHelp()
                        && !command.hasMatchedOption(option)) {
                    List<String> values = option.isMultiValue() ? LIST.splitToList(value) : List.of(value);
                    all.addAll(afterName, Lists.transform(values, one -> option.longestName() + "=" + one));
                }
            }
        }
        return all.toArray(String[]::new);
    }

    private static String variable(OptionSpec option) {
        return PREFIX + Ascii.toUpperCase(option.longestName().substring(2)).replace('-', '_');
    }
}
