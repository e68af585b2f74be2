package dev.toolgate.cli;

import com.google.common.collect.Sets;
import dev.toolgate.sandbox.run.Access;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** What a sandbox of {@code run} or {@code stdio --confine} may see and change. */
final class SandboxFlags {
    /** Where {@code serve} keeps its CA's key unless told otherwise. */
    private static final Path SERVE_STATE = Path.of(".toolgate");

    @Option(
            names = "--write",
            paramLabel = "PATH",
            description =
                    "A file or folder that the command may change. All else is then read-only, and the sockets of Docker, D-Bus and ssh-agent are hidden. Repeatable.")
    List<Path> write = new ArrayList<>();

    @Option(
            names = "--allow-nested-sandbox",
            description = "Lets the command make user namespaces, as the sandboxes of Codex and Chromium do.")
    boolean allowNestedSandbox;

    @Option(
            names = "--hide",
            paramLabel = "PATH",
            description = "A file or folder to hide from the command. Repeatable.")
    List<Path> hide = new ArrayList<>();

    /** The variables to keep from it, besides those of secrets. */
    final Set<String> withheld = new HashSet<>();

    boolean anyGiven() {
        return !write.isEmpty() || allowNestedSandbox || !hide.isEmpty();
    }

    Access access(SecretFlags secrets) throws IOException {
        return new Access(realPaths(write), allowNestedSandbox, Set.copyOf(Sets.union(withheld, secrets.variables())));
    }

    List<Path> hidden(@Nullable Path state, SecretFlags secrets, ServiceFlags services) throws IOException {
        List<Path> hidden = new ArrayList<>(hide);
        hidden.addAll(secrets.files());
        if (state != null) {
            hidden.add(state);
        }
        hidden.addAll(services.calloutSecrets());
        if (services.providerToken != null) {
            hidden.add(services.providerToken);
        }
        if (Files.exists(SERVE_STATE)) {
            hidden.add(SERVE_STATE);
        }
        return realPaths(hidden);
    }

    static List<Path> realPaths(List<Path> paths) throws IOException {
        List<Path> real = new ArrayList<>();
        for (Path path : paths) {
            real.add(path.toRealPath());
        }
        return real;
    }
}
