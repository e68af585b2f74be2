package dev.toolgate.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.toolgate.net.Text;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;

/** Runs {@code nft}. */
record Nft(Path scratch) {
    private static final long PATIENCE_SECONDS = 30;

    /** Applies all of the script, or none of it, and returns what it prints. */
    String run(String script) throws IOException {
        Path input = Files.writeString(scratch.resolve("toolgate.nft"), script);
        Path output = scratch.resolve("toolgate.nft.out");
        Process nft = new ProcessBuilder("/usr/sbin/nft", "-f", input.toString())
                .redirectErrorStream(true)
                .redirectOutput(output.toFile())
                .start();
        try {
            if (!nft.waitFor(PATIENCE_SECONDS, TimeUnit.SECONDS)) {
                throw new IOException("nft did not finish in " + PATIENCE_SECONDS + " seconds");
            }
            String printed = Files.readString(output, ISO_8859_1);
            if (nft.exitValue() != 0) {
                throw new IOException("nft: "
                        + Text.printable(Text.cut(printed.lines().limit(2).collect(Collectors.joining(" ")), 500)));
            }
            return printed;
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new InterruptedIOException("stopped while nft was running");
        } finally {
            nft.destroyForcibly();
        }
    }
}
