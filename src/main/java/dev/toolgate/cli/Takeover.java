package dev.toolgate.cli;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Hands the ports from a draining gateway to the next. The old one leaves an empty file in the state folder, and goes on
 * listening. Only a start that sees the file binds beside it, and removes the file once it is ready.
 */
final class Takeover implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Takeover.class);
    private static final Duration POLL = Duration.ofMillis(20);

    private final Path offer;
    private final boolean offeredAtStart;
    private volatile boolean offering;

    Takeover(Path state, int proxyPort) {
        offer = state.resolve("draining-" + proxyPort);
        offeredAtStart = Files.exists(offer);
    }

    /** Whether a draining gateway may still hold the ports. */
    boolean isOffered() {
        return offeredAtStart;
    }

    /** Tells that gateway to stop listening. */
    void accept() {
        if (offeredAtStart) {
            removeOffer();
        }
    }

    /** Offers the ports, and says whether it could. {@code taken} runs once another gateway listens on them. */
    boolean offer(Runnable taken) {
        try {
            Files.write(offer, new byte[0]);
        } catch (IOException e) {
            LOG.info("no gateway can take over before this one exits: {}", e.toString());
            return false;
        }
        offering = true;
        Thread watcher = new Thread(
                () -> {
                    while (offering && Files.exists(offer)) {
                        Uninterruptibles.sleepUninterruptibly(POLL);
                    }
                    if (offering) {
                        offering = false;
                        taken.run();
                    }
                },
                "toolgate-takeover");
        watcher.setDaemon(true);
        watcher.start();
        return true;
    }

    private void removeOffer() {
        try {
            Files.deleteIfExists(offer);
        } catch (IOException e) {
            LOG.warn("cannot remove {}: {}", offer, e.toString());
        }
    }

    @Override
    public void close() {
        if (offering) {
            offering = false;
            removeOffer();
        }
    }
}
