package dev.toolgate.sandbox.run;

import com.google.common.base.Strings;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** The Unix sockets whose servers act for their caller, outside the sandbox. */
final class HostSockets {
    /** The C library asks these before DNS, and they would look up any name. */
    private static final List<String> RESOLVERS = List.of("run/systemd/resolve/io.systemd.Resolve", "run/nscd/socket");

    private static final List<String> OF_SYSTEM = List.of(
            "run/{docker.sock,docker,containerd,podman,crio,buildkit,k3s,libvirt,incus,snapd.socket,snapd-snap.socket}",
            "run/{dbus,screen}",
            "run/systemd/{private,io.systemd.*}",
            "var/run/docker.sock",
            "var/lib/{lxd,incus}/unix.socket",
            "var/snap/lxd/common/lxd/unix.socket",
            "tmp/.X11-unix");

    /** In folders that all users share. */
    private static final List<String> OF_USERS =
            List.of("run/user/*", "tmp/{ssh,tmux,dbus,vscode-ipc,vscode-ssh-auth,vscode-git}-*");

    private static final List<String> IN_HOME =
            List.of(".docker/{run,desktop}", ".ssh", ".ssh/agent", ".gnupg", ".1password");

    private static final Pattern PATH_IN_ADDRESS = Pattern.compile("(?:^|unix://|[:,]path=)(/[^,;]*)");
    private static final List<String> VARIABLES = List.of(
            "SSH_AUTH_SOCK",
            "DOCKER_HOST",
            "CONTAINER_HOST",
            "DBUS_SESSION_BUS_ADDRESS",
            "DBUS_SYSTEM_BUS_ADDRESS",
            "TMUX");

    private static final Path ROOT = Path.of("/");
    private static final int FILE_TYPE = 0xf000;
    private static final int SOCKET = 0xc000;

    private HostSockets() {}

    static List<Path> resolvers() {
        return find(ROOT, RESOLVERS).toList();
    }

    /**
     * The real paths to hide. A server's folder is hidden whole, so that a restart uncovers nothing.
     *
     * @param needed paths that must stay in sight; of a folder that holds one, only the sockets are hidden
     */
    static List<Path> all(Map<String, String> environment, List<Path> needed) throws IOException {
        List<Path> places = new ArrayList<>(find(ROOT, OF_SYSTEM).toList());
        for (Path place : find(ROOT, OF_USERS).toList()) {
            if (User.owns(place)
                    && (isSocket(place) || sockets(place).findAny().isPresent() || place.startsWith("/run"))) {
                places.add(place);
            }
        }
        Optional.ofNullable(Strings.emptyToNull(environment.get("XDG_RUNTIME_DIR")))
                .flatMap(folder -> User.reach(Path.of(folder)))
                .ifPresent(places::add);
        List<Path> hidden = new ArrayList<>();
        for (Path place : places) {
            if (needed.stream().anyMatch(path -> path.startsWith(place))) {
                Stream.concat(Stream.of(place), User.find(place, "*").stream())
                        .flatMap(HostSockets::sockets)
                        .forEach(hidden::add);
            } else {
                hidden.add(place);
            }
        }
        find(User.home(), IN_HOME).flatMap(HostSockets::sockets).forEach(hidden::add);
        VARIABLES.stream()
                .flatMap(name -> PATH_IN_ADDRESS
                        .matcher(environment.getOrDefault(name, ""))
                        .results())
                .flatMap(match -> User.reach(Path.of(match.group(1))).stream())
                .filter(HostSockets::isSocket)
                .forEach(hidden::add);
        return hidden;
    }

    private static Stream<Path> find(Path base, List<String> patterns) {
        return patterns.stream().flatMap(pattern -> User.find(base, pattern).stream());
    }

    private static Stream<Path> sockets(Path folder) {
        return User.find(folder, "*").stream().filter(HostSockets::isSocket);
    }

    private static boolean isSocket(Path path) {
        try {
            return ((int) Files.getAttribute(path, "unix:mode") & FILE_TYPE) == SOCKET;
        } catch (IOException gone) {
            return false;
        }
    }
}
