package dev.toolgate.audit;

import com.google.common.io.Closer;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicInteger;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finishes what dead processes left in their journals. It notes its steps as they did, so it may die too. */
final class Recovery implements Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(Recovery.class);

    interface Logs {
        LineSink open(LogTarget target) throws IOException;
    }

    interface Store {
        /** Runs {@code stored}, on any thread, once the events are safe. */
        void keep(byte[] events, Runnable stored);
    }

    private final Logs logs;
    private final Store store;
    private final Closer journals = Closer.create();

    Recovery(Logs logs, Store store) {
        this.logs = logs;
        this.store = store;
    }

    /** The lines are written when this returns. A journal that cannot be recovered stays for a later start. */
    void recoverAll(Path folder) throws IOException {
        try (DirectoryStream<Path> paths = Files.newDirectoryStream(folder, JournalFile.GLOB)) {
            for (Path path : paths) {
                try {
                    JournalFile file = JournalFile.claim(path);
                    if (file != null) {
                        recover(journals.register(file));
                    }
                } catch (IOException | IllegalArgumentException e) {
                    LOG.error("{} is left for a later start: {}", path, e.getMessage());
                }
            }
        }
    }

    private void recover(JournalFile file) throws IOException {
        if (file.isEmpty()) {
            file.delete();
            return;
        }
        AtomicInteger unfinished = new AtomicInteger(1);
        Closeable holder = file;
        try {
            LogTarget target = file.target();
            if (target == null) {
                file.setAside();
                return;
            }
            Journal journal = new Journal(file, 0);
            List<JournalEntry> entries = journal.read();
            holder = journal;
            Queue<JournalEntry> lines = new ArrayDeque<>();
            for (JournalEntry entry : entries) {
                if (entry.text().length > 0) {
                    lines.add(entry);
                }
                if (entry.events().length > 0) {
                    unfinished.incrementAndGet();
                    store.keep(entry.events(), () -> {
                        entry.eventsDone();
                        closeIfLast(unfinished, journal);
                    });
                }
            }
            if (!lines.isEmpty()) {
                LineSink log = logs.open(target);
                log.skipWritten(lines);
                int count = lines.size();
                log.write(lines);
                log.sign(chain -> chain.recovered(count));
                LOG.info("recovered {} decisions from {}", count, file.path);
            }
        } finally {
            closeIfLast(unfinished, holder);
        }
    }

    private static void closeIfLast(AtomicInteger unfinished, Closeable journal) {
        try {
            if (unfinished.decrementAndGet() == 0) {
                journal.close();
            }
        } catch (IOException e) {
            LOG.error("cannot remove a recovered journal: {}", e.toString());
        }
    }

    /** Lets go of the journals whose events were never stored. */
    @Override
    public void close() throws IOException {
        journals.close();
    }
}
