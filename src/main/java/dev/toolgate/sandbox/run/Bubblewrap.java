package dev.toolgate.sandbox.run;

import com.google.common.collect.ImmutableMap;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;

/** The command line that builds the sandbox. Each step execs the next, so the command is the sandbox's process 2. */
final class Bubblewrap {
    static final String REQUIREMENTS = "It needs bubblewrap 0.8 or later, and a system that "
            + "lets this user make user namespaces: see the sysctls user.max_user_namespaces, "
            + "kernel.unprivileged_userns_clone and kernel.apparmor_restrict_unprivileged_userns, or the container's "
            + "seccomp profile.";

    private static final Map<String, String> PACKAGES =
            ImmutableMap.of("bwrap", "bubblewrap", "bash", "bash", "env", "coreutils");

    /** Ignores the signals in $1, and opens the filter as descriptor 3, as Java cannot pass one. */
    private static final String OUTSIDE = "trap '' ${1//,/ }; exec \"${@:3}\" 3<\"$2\"";

    /**
     * Execs the rest with the signals in $1 at their defaults, which bash cannot do. Perl stands in for an env that cannot
     * either, such as that of uutils before 0.6.
     */
    private static final String UNSHIELDED = """
            env --default-signal="$1" true 2>/dev/null && exec env --default-signal="$1" "${@:2}"
            PERL_BADLANG=0 exec perl -e 'delete $ENV{PERL_BADLANG}; $SIG{$_} = "DEFAULT" for split /,/, shift; exec @ARGV' "$@"
            """;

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
            Programs.ON_PATH.require(program.getKey(), program.getValue());
        }
        // The JVM has already replaced the bytes that the locale does not know.
        Charset locale = Charset.forName(System.getProperty("native.encoding"));
        if (!command.stream().allMatch(locale.newEncoder()::canEncode)) {
            throw new IOException("the command has characters that " + locale + " lacks; set LC_ALL=C.UTF-8");
        }
    }

    /**
     * @param signals names, with commas, that everything but the command ignores
     * @param network the start of a command line that makes the network; empty for one that leads nowhere
     * @param first what runs inside before the command, and must succeed
     */
    static List<String> commandLine(
            Sandbox.Plan plan, Mounts mounts, Path filter, String signals, List<String> network, List<String> first)
            throws IOException {
        List<String> line = new ArrayList<>(shell(OUTSIDE));
        Collections.addAll(line, signals, filter.toString());
        line.addAll(network);
        Collections.addAll(line, "bwrap", "--seccomp", "3", "--die-with-parent");
        Collections.addAll(line, "--unshare-user", "--unshare-pid", "--unshare-ipc", "--cap-drop", "ALL");
        Collections.addAll(line, "--uid", Integer.toString(User.id()), "--gid", Integer.toString(User.group()));
        if (network.isEmpty()) {
            line.add("--unshare-net");
        }
        if (!plan.access().nestedSandboxes()) {
            // In a nested user namespace, the command could rename the paths that mounts hold in place.
            line.add("--disable-userns");
        } else if (User.id() == 0) {
            // Linux asks for this before it maps root into a new user namespace.
            Collections.addAll(line, "--cap-add", "CAP_SETFCAP");
        }
        line.addAll(mounts.arguments());
        Collections.addAll(line, "--chdir", System.getProperty("user.dir"), "--");
        line.addAll(shell(INSIDE));
        line.add(Integer.toString(first.size()));
        line.addAll(first);
        line.addAll(shell(UNSHIELDED));
        line.add(signals);
        // env would take a program with = in its name for a variable.
        line.addAll(shell("exec -- \"$@\""));
        line.addAll(plan.command());
        return line;
    }

    /** Unlike dash, bash keeps variables with unusual names. These flags keep it from reading any start-up file. */
    static List<String> shell(String script) {
        return List.of("bash", "--norc", "-pc", script, "toolgate");
    }
}
