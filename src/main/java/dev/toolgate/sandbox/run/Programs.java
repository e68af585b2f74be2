package dev.toolgate.sandbox.run;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Finds the programs that build a sandbox. They run outside it. */
public record Programs(List<Path> folders) {
    static final Programs ON_PATH = new Programs(Splitter.on(':')
            .splitToStream(System.getenv().getOrDefault("PATH", ""))
            .map(Path::of)
            .toList());

    /** The system's, and those on {@code PATH} where a sandbox that is running could not put its own. */
    public static final Programs PROTECTED = new Programs(Stream.concat(
                    Stream.of("/usr/bin", "/bin", "/usr/sbin", "/sbin").map(Path::of),
                    ON_PATH.folders.stream().filter(folder -> folder.isAbsolute() && !isWritable(folder)))
            .toList());

    private static boolean isWritable(@Nullable Path path) {
        return path != null && (Files.isWritable(path) || isWritable(path.getParent()));
    }

    /** As a value of {@code PATH}. */
    public String searchPath() {
        return folders.stream().map(Path::toString).collect(Collectors.joining(":"));
    }

    /** Looks in {@code sbin} too, which an ordinary user's {@code PATH} often lacks. */
    Optional<Path> find(String name) {
        return Stream.concat(folders.stream(), Stream.of(Path.of("/usr/sbin"), Path.of("/sbin")))
                .map(folder -> folder.resolve(name).toAbsolutePath())
                .filter(Files::isExecutable)
                .findFirst();
    }

    Path require(String name, String inPackage) throws IOException {
        return find(name)
                .orElseThrow(() -> new IOException(
                        "run needs " + name + ", which is not on PATH; install the package " + inPackage));
    }
}
