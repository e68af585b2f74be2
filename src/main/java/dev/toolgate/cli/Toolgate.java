package dev.toolgate.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.CaseFormat;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.FileSystemException;
import java.util.List;
import java.util.Map;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.IVersionProvider;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.ScopeType;

/** The {@code toolgate} command. */
@Command(
        name = "toolgate",
        description = "An egress gateway for AI-agent sandboxes: a denied MCP tool call never reaches the server.",
        footer = {"", "Examples:", "  toolgate demo", "  toolgate serve --help"},
        mixinStandardHelpOptions = true,
        versionProvider = Toolgate.Version.class,
        scope = ScopeType.INHERIT,
        sortOptions = false,
        usageHelpWidth = 110)
public final class Toolgate {
    static final int BAD_INPUT = 2;

    private static final List<Class<?>> COMMANDS = List.of(
            ServeCommand.class,
            RunCommand.class,
            StdioCommand.class,
            CheckCommand.class,
            ExplainCommand.class,
            TestCommand.class,
            DiffCommand.class,
            LearnCommand.class,
            LockdownCommand.class,
            DoctorCommand.class,
            TryNetworkPolicyCommand.class,
            PinCommand.class,
            ApprovalsCommand.class,
            AuditCommand.class,
            VerifyCommand.class,
            MarksCommand.class,
            DemoCommand.class,
            UninstallCommand.class,
            CompletionCommand.class);

    final Map<String, String> environment;

    private Toolgate(Map<String, String> environment) {
        this.environment = environment;
    }

    public static void main(String[] arguments) {
        HeapSweeper.start();
        // picocli would look for these classes in the jar at every start.
        System.setProperty("picocli.disable.closures", "true");
        System.setProperty("picocli.converters.excludes", "java.sql.*,java.time.*");
        System.exit(run(
                List.of(arguments),
                System.getenv(),
                new PrintWriter(System.out, true, UTF_8),
                new PrintWriter(System.err, true, UTF_8)));
    }

    /** Runs a command to its end, and returns its exit code. */
    public static int run(List<String> arguments, Map<String, String> environment, PrintWriter out, PrintWriter err) {
        return commandLine(arguments, environment)
                .setOut(out)
                .setErr(err)
                .execute(Environment.added(arguments, environment));
    }

    /** Learning a command's flags takes reflection, so only the command that the arguments name is built, if any. */
    static CommandLine commandLine(List<String> arguments, Map<String, String> environment) {
        List<Class<?>> named = COMMANDS.stream()
                .filter(type ->
                        arguments.indexOf(type.getAnnotation(Command.class).name()) == 0)
                .toList();
        CommandLine line = new CommandLine(new Toolgate(environment));
        (named.isEmpty() ? COMMANDS : named).forEach(type -> line.addSubcommand(new CommandLine(type)));
        return configured(line);
    }

    static CommandLine commandLine(Object command) {
        return configured(new CommandLine(command));
    }

    private static CommandLine configured(CommandLine line) {
        return Converters.register(line)
                .setExpandAtFiles(false)
                .setCaseInsensitiveEnumValuesAllowed(true)
                .setParameterExceptionHandler(Toolgate::badUsage)
                .setExecutionExceptionHandler(Toolgate::badInput);
    }

    private static int badUsage(ParameterException fault, String[] arguments) {
        CommandLine command = fault.getCommandLine();
        command.getErr().println("toolgate: " + fault.getMessage());
        CommandLine.UnmatchedArgumentException.printSuggestions(fault, command.getErr());
        command.getErr().println("See '" + command.getCommandSpec().qualifiedName() + " --help'.");
        return BAD_INPUT;
    }

    private static int badInput(Exception fault, CommandLine command, ParseResult parsed) {
        PrintWriter err = command.getErr();
        if (fault instanceof InvalidPolicyException) {
            err.println(fault.getMessage());
        } else if (fault instanceof FileSystemException file && file.getReason() == null) {
            // These carry only the path; the class is the cause.
            String cause = fault.getClass().getSimpleName().replace("Exception", "");
            err.println("toolgate: " + file.getFile() + ": "
                    + CaseFormat.UPPER_CAMEL.to(CaseFormat.LOWER_HYPHEN, cause).replace('-', ' '));
        } else if (fault instanceof IOException || fault instanceof IllegalArgumentException) {
            err.println("toolgate: " + fault.getMessage());
        } else {
            fault.printStackTrace(err);
        }
        return BAD_INPUT;
    }

    static final class Version implements IVersionProvider {
        @Override
        public String[] getVersion() {
            return new String[] {
                "toolgate " + requireNonNullElse(Toolgate.class.getPackage().getImplementationVersion(), "(unpackaged)")
            };
        }
    }
}
