package dev.toolgate.sandbox.run;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** How a sandbox is joined to this process. The defaults are those of the command of {@code toolgate run}. */
public interface Role {
    /** The address of its Pod. */
    default InetAddress address() {
        return Identity.ADDRESS;
    }

    /**
     * Whether this process lives for it, and so passes signals on to it. At most one sandbox is the main one. Any other is
     * built while that one runs, so from no program or runtime that it could have put in place.
     */
    default boolean isMain() {
        return true;
    }

    /** Where the files that start it are put. */
    default Path temporaryFolder() {
        return Path.of(System.getProperty("java.io.tmpdir"));
    }

    /** The folder that it sees as {@code /run/toolgate}, if any. */
    default @Nullable Path runFolder() {
        return null;
    }

    /** Has the last word on its environment and standard streams. Building it can take a second attempt. */
    default void prepare(ProcessBuilder builder) {}

    /** Called once, when it has been built and before its command starts. */
    default void built(Process process) throws IOException {}
}
