package dev.toolgate.cli;

import java.util.List;
import java.util.Map;
import picocli.CommandLine;

/** The command line's model, for tests outside this package. */
public final class Commands {
    private Commands() {}

    public static CommandLine all() {
        return Toolgate.commandLine(List.of(), Map.of());
    }
}
