package dev.toolgate.sandbox.run;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the programs that build a sandbox. */
final class Programs {
    private Programs() {}

    /** The folders on {@code PATH}. */
    static List<Path> folders() {
        return Splitter.on(':')
                .splitToStream(System.getenv().getOrDefault("PATH", ""))
                .map(Path::of)
                .toList();
    }

    /** Looks in {@code sbin} too, which an ordinary user's {@code PATH} often lacks. */
    static Optional<Path> find(String name) {
        return Stream.concat(folders().stream(), Stream.of(Path.of("/usr/sbin"), Path.of("/sbin")))
                .map(folder -> folder.resolve(name).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    static Path require(String name, String inPackage) throws IOException {
        return find(name)
                .orElseThrow(() -> new IOException(
                        "run needs " + name + ", which is not on PATH; install the package " + inPackage));
    }
}
