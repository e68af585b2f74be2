package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.primitives.Ints;
import dev.toolgate.audit.LogReader;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.DecisionRecord;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import picocli.CommandLine.Model.CommandSpec;

/** The input and output that explain, test and learn have in common. */
final class Authoring {
    static final String USUAL_LOG = ".toolgate/decisions.jsonl";

    private Authoring() {}

    static void readLogs(List<Path> logs, Consumer<DecisionRecord> records, CommandSpec command) throws IOException {
        LogReader.read(logs, records, warning -> warn(warning, command));
    }

    static void warn(String warning, CommandSpec command) {
        command.commandLine().getErr().println("toolgate: warning: " + Text.printable(warning));
    }

    /** At most one byte more than the limit, which is enough to tell that a file is over it. */
    static byte[] read(Path file, long limit) throws IOException {
        if (Files.isDirectory(file)) {
            throw new IOException(file + " is a folder, not a file");
        }
        try (InputStream in = Files.newInputStream(file)) {
            return in.readNBytes(Ints.saturatedCast(limit + 1));
        }
    }

    static Map<String, String> labels(Map<String, String> given) {
        given.forEach((key, value) -> {
            require("--label", key, Format.LABEL_KEY);
            require("--label", value, Format.LABEL_VALUE);
        });
        return given;
    }

    static String require(String flag, String value, Format format) {
        checkArgument(format.accepts(value), "%s: '%s' is not %s", flag, value, format.description());
        return value;
    }

    /** A policy or a report that is cut short must not pass for a whole one. */
    static void print(String text, CommandSpec command) throws IOException {
        PrintWriter out = command.commandLine().getOut();
        out.print(text);
        if (out.checkError()) {
            throw new IOException("could not write to standard output");
        }
    }
}
