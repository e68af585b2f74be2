package dev.toolgate.os;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.sqlite.SQLiteJDBCLoader;

/** SQLite and Netty unpack their libraries to load them, which a folder mounted {@code noexec} does not allow. */
public final class NativeLibraries {
    private static final Logger LOG = LoggerFactory.getLogger(NativeLibraries.class);
    private static final String NETTY_FOLDER = "io.netty.native.workdir";
    private static final String SQLITE_FOLDER = "org.sqlite.tmpdir";

    private static boolean sqliteLoaded;

    private NativeLibraries() {}

    /** Call this before either is used. A folder that the operator has set by a system property stays. */
    public static synchronized void chooseFolder(@Nullable Path state) {
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        if (allowsExecution(temporary)) {
            return;
        }
        if (state != null) {
            state.toFile().mkdirs();
        }
        for (Path folder : Arrays.asList(state, Path.of(System.getProperty("user.home")))) {
            if (folder != null && allowsExecution(folder)) {
                System.getProperties()
                        .putIfAbsent(NETTY_FOLDER, folder.toAbsolutePath().toString());
                System.getProperties()
                        .putIfAbsent(SQLITE_FOLDER, folder.toAbsolutePath().toString());
                return;
            }
        }
        LOG.warn(
                "{}, the state folder and the home folder are all read-only or noexec, so native libraries may not load; name another with -Djava.io.tmpdir",
                temporary);
    }

    private static boolean allowsExecution(Path folder) {
        try {
            Path probe = Files.createTempFile(folder, "toolgate", null);
            try {
                return probe.toFile().setExecutable(true) && Files.isExecutable(probe);
            } finally {
                Files.delete(probe);
            }
        } catch (IOException e) {
            return false;
        }
    }

    /** The driver removes its copy only at an orderly exit of the JVM, so here it goes as soon as it is loaded. */
    public static synchronized void loadSqlite() throws IOException {
        if (sqliteLoaded) {
            return;
        }
        String parent = System.getProperty(SQLITE_FOLDER, System.getProperty("java.io.tmpdir"));
        Path folder = Files.createTempDirectory(Path.of(parent), "toolgate-sqlite");
        System.setProperty(SQLITE_FOLDER, folder.toString());
        try {
            sqliteLoaded = SQLiteJDBCLoader.initialize();
        } catch (Exception | LinkageError e) {
            throw new IOException("SQLite's library did not load from " + parent + ": " + e.getMessage(), e);
        } finally {
            System.setProperty(SQLITE_FOLDER, parent);
            MoreFiles.deleteRecursively(folder, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
