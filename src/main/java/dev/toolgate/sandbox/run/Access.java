package dev.toolgate.sandbox.run;

import static com.google.common.base.Preconditions.checkArgument;

import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * What the command may do besides using the network.
 *
 * @param writable real paths. If there are any, all else is read-only
 * @param nestedSandboxes whether it may make user namespaces
 * @param withheld the names of variables that it does not get
 */
public record Access(List<Path> writable, boolean nestedSandboxes, Set<String> withheld) {

    private static final Pattern NESTING_PROGRAM = Pattern.compile(
            "(?<![\\w.-])(codex|chromium|chromium-browser|chrome|google-chrome|bwrap|unshare|podman|buildah)(?![\\w./-])");

    public Access {
        for (Path path : writable) {
            checkArgument(
                    !path.startsWith("/proc") && !path.startsWith("/sys") && !path.equals(Path.of("/dev")),
                    "--write %s: the sandbox has a /proc, /sys and /dev of its own",
                    path);
        }
    }

    boolean limitsWrites() {
        return !writable.isEmpty();
    }

    boolean mayWrite(Path path) {
        return writable.isEmpty() || writable.stream().anyMatch(path::startsWith);
    }

    /** The kernel tells nobody of a refused namespace, so this goes by the programs that the command line names. */
    public Optional<String> hint(List<String> command, int exitCode) {
        Matcher program = NESTING_PROGRAM.matcher(String.join(" ", command));
        // Codex goes on after its own sandbox has failed.
        return !nestedSandboxes
                        && program.find()
                        && (exitCode != 0 || program.group().equals("codex"))
                ? Optional.of(
                        "if " + program.group() + " could not start a sandbox of its own, pass --allow-nested-sandbox")
                : Optional.empty();
    }
}
