package dev.toolgate.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.io.PrintWriter;

/**
 * Runs each argument as a command line, all in one JVM. {@code scripts/package} has that JVM record the classes that
 * they load, for the cache that shortens every later start.
 */
final class Training {
    private Training() {}

    public static void main(String[] commandLines) {
        PrintWriter out = new PrintWriter(System.out, true, UTF_8);
        Toolgate.prepareJvm();
        for (String line : commandLines) {
            Runnable command = () -> {
                // The sandbox cannot be built on every machine, and the cache is of use all the same.
                if (Toolgate.run(Splitter.on(' ').splitToList(line), System.getenv(), out, out) == Toolgate.BAD_INPUT) {
                    System.err.println("toolgate: the start-up cache lacks part of: " + line);
                }
            };
            if (line.startsWith("serve")) {
                new Thread(command).start(); // it runs until the exit
            } else {
                command.run();
            }
        }
        System.exit(0);
    }
}
