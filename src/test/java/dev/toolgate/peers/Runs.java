package dev.toolgate.peers;

import com.google.common.base.Splitter;
import com.sun.security.auth.module.UnixSystem;
import dev.toolgate.cli.Toolgate;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Starts {@code toolgate run} in a stage's folder, as an unprivileged user who owns that folder. */
final class Runs {
    static final String JAVA =
            Path.of(System.getProperty("java.home"), "bin", "java").toString();

    private static final boolean ROOT = new UnixSystem().getUid() == 0;
    private static final int NOBODY = 65534;

    private final Stage stage;
    private final String classPath;

    Runs(Stage stage, String classPath) {
        this.stage = stage;
        this.classPath = classPath;
    }

    /** Copies the class path to where any user can read it, which root's Maven repository is not. */
    static String publishClassPath(Path folder) throws IOException {
        folder.toFile().setReadable(true, false);
        folder.toFile().setExecutable(true, false);
        List<String> copies = new ArrayList<>();
        for (String entry :
                Splitter.on(File.pathSeparator).omitEmptyStrings().split(System.getProperty("java.class.path"))) {
            Path from = Path.of(entry);
            Path to = folder.resolve(copies.size() + "-" + from.getFileName());
            try (Stream<Path> files = Files.walk(from)) {
                for (Path file : files.toList()) {
                    Files.copy(file, to.resolve(from.relativize(file)));
                }
            }
            copies.add(to.toString());
        }
        return String.join(File.pathSeparator, copies);
    }

    /** Runs a bash script, with the flags that reach the stage's origins. */
    Program script(String script, String... flags) throws IOException {
        return start(Map.of(), commandLine(script, flags));
    }

    List<String> commandLine(String script, String... flags) {
        List<String> line = new ArrayList<>(List.of(JAVA, "-XX:TieredStopAtLevel=1", "-cp", classPath));
        Collections.addAll(line, Toolgate.class.getName(), "run", "--label=app=research");
        Collections.addAll(line, "--upstream-ca=" + stage.originCa(), "--allow-destination=127.0.0.1");
        Collections.addAll(line, "--resolve=" + Stage.MCP + "=127.0.0.1", "--resolve=" + Stage.OTHER + "=127.0.0.1");
        Collections.addAll(line, flags);
        Collections.addAll(line, "--", "/bin/bash", "-c", script);
        return line;
    }

    Program start(Map<String, String> environment, List<String> command) throws IOException {
        // A build in the background ignores some signals, and its children would too.
        List<String> line = new ArrayList<>(List.of("/usr/bin/env", "--default-signal"));
        if (ROOT) {
            try (Stream<Path> files = Files.walk(stage.folder())) {
                for (Path file : files.toList()) {
                    Files.setAttribute(file, "unix:uid", NOBODY);
                }
            }
            Collections.addAll(line, "/usr/bin/setpriv", "--reuid=" + NOBODY, "--regid=" + NOBODY, "--clear-groups");
        }
        line.addAll(command);
        return Program.start(stage, environment, line);
    }
}
