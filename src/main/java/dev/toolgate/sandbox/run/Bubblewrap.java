package dev.toolgate.sandbox.run;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The command line that builds the sandbox. Each step execs the next, so the command is the sandbox's process 2. */
final class Bubblewrap {
    static final String REQUIREMENTS = "It needs bubblewrap 0.8 or later, coreutils 8.31 or later, and a system that "
            + "lets this user make user namespaces: see the sysctls user.max_user_namespaces, "
            + "kernel.unprivileged_userns_clone and kernel.apparmor_restrict_unprivileged_userns, or the container's "
            + "seccomp profile.";

    private static final Map<String, String> PACKAGES =
            ImmutableMap.of("bwrap", "bubblewrap", "bash", "bash", "env", "coreutils");

    /** Opens the filter as descriptor 3, as Java cannot pass one. */
    private static final String OUTSIDE = "exec \"${@:2}\" 3<\"$1\"";

    /**
     * Runs the first $1 arguments as a set-up command, without the user's stdin, stdout or JVM options. Then execs the
     * rest.
     */
    private static final String INSIDE =
            "env -u JAVA_TOOL_OPTIONS -u JDK_JAVA_OPTIONS -u _JAVA_OPTIONS \"${@:2:$1}\" </dev/null >&2"
                    + " && exec \"${@:$1+2}\"";

    private Bubblewrap() {}

    /**
     * Checks the requirements that can be checked in advance. Whether the kernel allows a sandbox shows only on trying.
     */
    static void check(List<String> command) throws IOException {
        String system = System.getProperty("os.name");
        if (!system.equals("Linux")) {
            throw new IOException("run needs Linux's namespaces, and this is " + system + "; use a Linux VM");
        }
        for (Map.Entry<String, String> program : PACKAGES.entrySet()) {
            if (Splitter.on(':')
                    .splitToStream(System.getenv().getOrDefault("PATH", ""))
                    .noneMatch(folder -> Files.isExecutable(Path.of(folder, program.getKey())))) {
                throw new IOException("run needs " + program.getKey() + ", which is not on PATH; install the package "
                        + program.getValue());
            }
        }
        // The JVM has already replaced the bytes that the locale does not know.
        Charset locale = Charset.forName(System.getProperty("native.encoding"));
        if (!command.stream().allMatch(locale.newEncoder()::canEncode)) {
            throw new IOException("the command has characters that " + locale + " lacks; set LC_ALL=C.UTF-8");
        }
    }

    /**
     * @param signals names, with commas, that everything but the command ignores
     * @param first what runs inside before the command, and must succeed
     */
    static List<String> commandLine(
            Mounts mounts, Path filter, String signals, List<String> first, List<String> command) {
        List<String> line = new ArrayList<>(List.of("env", "--ignore-signal=" + signals));
        addShell(line, OUTSIDE);
        Collections.addAll(line, filter.toString(), "bwrap", "--seccomp", "3", "--die-with-parent");
        Collections.addAll(line, "--unshare-user", "--unshare-net", "--unshare-pid", "--unshare-ipc");
        // In a nested user namespace, the command could get round the mounts that hide the policy.
        Collections.addAll(line, "--disable-userns", "--cap-drop", "ALL");
        line.addAll(mounts.arguments());
        Collections.addAll(line, "--chdir", System.getProperty("user.dir"), "--");
        addShell(line, INSIDE);
        line.add(Integer.toString(first.size()));
        line.addAll(first);
        Collections.addAll(line, "env", "--default-signal=" + signals);
        // env would take a program with = in its name for a variable.
        addShell(line, "exec -- \"$@\"");
        line.addAll(command);
        return line;
    }

    /** Unlike dash, bash keeps variables with unusual names. These flags keep it from reading any start-up file. */
    private static void addShell(List<String> line, String script) {
        Collections.addAll(line, "bash", "--norc", "-pc", script, "toolgate");
    }
}
