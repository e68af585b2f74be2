package dev.toolgate.node;

import dev.toolgate.net.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Runs {@code nft}. */
final class Nft {
    private static final long PATIENCE_SECONDS = 30;

    private Nft() {}

    /** Applies all of the script, or none of it. */
    static void apply(String script, Path scratch) throws IOException {
        Path input = Files.writeString(scratch.resolve("rules.nft"), script);
        Path errors = scratch.resolve("nft.log");
        Process nft = new ProcessBuilder("/usr/sbin/nft", "-f", input.toString())
                .redirectErrorStream(true)
                .redirectOutput(errors.toFile())
                .start();
        try {
            if (!nft.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                throw new IOException("nft did not finish in " + PATIENCE_SECONDS + " seconds");
            }
            if (nft.exitValue() != 0) {
                throw new IOException("nft: "
                        + Text.printable(
                                Files.readString(errors).lines().limit(2).collect(Collectors.joining(" "))));
            }
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("stopped while nft was running");
        } finally {
            nft.destroyForcibly();
        }
    }
}
