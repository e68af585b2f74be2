package dev.toolgate.tls;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The last good value of some small files. Their contents are polled, which works however they are replaced: in place,
 * by a rename, or by the swap of a link that Kubernetes makes in a volume.
 */
public final class WatchedFiles<T> implements Supplier<T>, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(WatchedFiles.class);
    private static final long POLL_MILLIS = 500;

    /** A key and its certificate are written one after the other, so a fault must last this long to be reported. */
    private static final int POLLS_OF_GRACE = 6;

    /** Reads the files. A value that equals the one in force is no change. */
    public interface Loader<T> {
        T load() throws IOException;
    }

    private final String what;
    private final List<Path> files;
    private final Loader<T> loader;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(new ThreadFactoryBuilder()
            .setNameFormat("toolgate-ca-files")
            .setDaemon(true)
            .build());
    private volatile T value;
    private volatile @Nullable String fault;
    private List<ByteBuffer> accepted = List.of();
    private int failedPolls;

    /** @param what the value's name in messages */
    public WatchedFiles(String what, List<Path> files, T first, Loader<T> loader) {
        this.what = what;
        this.value = first;
        this.loader = loader;
        // A pipe can be read only once.
        this.files = files.stream().allMatch(Files::isRegularFile) ? List.copyOf(files) : List.of();
        if (!this.files.isEmpty()) {
            timer.scheduleWithFixedDelay(() -> poll(POLLS_OF_GRACE), POLL_MILLIS, POLL_MILLIS, TimeUnit.MILLISECONDS);
        }
    }

    @Override
    public T get() {
        return value;
    }

    /** Whether the files hold something other than the value in force, as it cannot be used. */
    public boolean isRefused() {
        return fault != null;
    }

    /** Looks now, and reports a fault at once. */
    public void reload() {
        poll(0);
    }

    /** What is refused is tried again each time, as a certificate may become valid. */
    private synchronized void poll(int grace) {
        try {
            List<ByteBuffer> contents = contents();
            if (!contents.equals(accepted)) {
                accept(loader.load());
                accepted = contents;
            }
            if (fault != null) {
                LOG.info("the files of {} are sound again", what);
            }
            fault = null;
            failedPolls = 0;
        } catch (IOException | RuntimeException e) {
            String why = String.valueOf(e.getMessage());
            if (++failedPolls > grace && !why.equals(fault) && !timer.isShutdown()) {
                LOG.error("refusing the new files of {}, and keeping what is in use: {}", what, why);
                fault = why;
            }
        }
    }

    private void accept(T next) {
        if (!next.equals(value)) {
            value = next;
            LOG.info("replaced {} with what is now in {}", what, files);
        }
    }

    private List<ByteBuffer> contents() throws IOException {
        List<ByteBuffer> contents = new ArrayList<>();
        for (Path file : files) {
            if (!Files.isRegularFile(file) || !Files.isReadable(file)) {
                throw new IOException(file + " is missing or cannot be read");
            }
            contents.add(ByteBuffer.wrap(Files.readAllBytes(file)));
        }
        return contents;
    }

    @Override
    public void close() {
        timer.shutdown();
    }
}
