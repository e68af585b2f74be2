package dev.toolgate.audit;

import dev.toolgate.audit.webhook.Event;
import dev.toolgate.audit.webhook.EventJson;
import dev.toolgate.audit.webhook.Webhooks;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.policy.decision.AuditTrigger;
import dev.toolgate.policy.decision.DecisionRecord;
import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Puts each decision in the journal, and then hands it to the log and the audit store. */
public final class JournalingSink implements DecisionSink, Closeable {
    private static final Logger LOG = LoggerFactory.getLogger(JournalingSink.class);

    private final DecisionLog log;
    private final Webhooks webhooks;
    private final Consumer<DecisionRecord> observer;
    private final Recovery recovery;
    private final @Nullable Journal journal;

    /**
     * Recovers the journals of dead processes first. It closes the log and the webhooks, as its journal must outlast them.
     *
     * @param state null to keep no journal
     * @param observer told of this process's final records
     */
    public JournalingSink(@Nullable Path state, DecisionLog log, Webhooks webhooks, Consumer<DecisionRecord> observer) {
        this.log = log;
        this.webhooks = webhooks;
        this.observer = observer;
        this.recovery =
                new Recovery(log::sinkFor, (events, stored) -> webhooks.recover(EventJson.read(events), stored));
        this.journal = state == null ? null : start(state);
    }

    private @Nullable Journal start(Path state) {
        try {
            Path folder = (Files.isDirectory(state) ? state : Files.createDirectories(state)).toRealPath();
            recovery.recoverAll(folder);
            return new Journal(JournalFile.create(folder, log.target()), Journal.MAX_BYTES);
        } catch (IOException e) {
            LOG.warn(
                    "cannot keep a journal in {}, so a crash would lose the newest decisions: {}", state, e.toString());
            return null;
        }
    }

    @Override
    public void record(DecisionRecord record, List<AuditTrigger> audits) {
        new Call().finish(record, audits);
    }

    @Override
    public InFlight open(DecisionRecord unanswered, List<AuditTrigger> audits) {
        Call call = new Call();
        call.update(unanswered, audits);
        return call;
    }

    @Override
    public void announce(DecisionRecord pending, List<AuditTrigger> audits) {
        List<Event> events = webhooks.render(pending, audits);
        if (!events.isEmpty()) {
            webhooks.accept(events, EventJson.write(events).length, () -> {});
        }
    }

    private void submit(JournalEntry entry, List<Event> events) {
        if (!events.isEmpty()) {
            webhooks.accept(events, entry.events().length, entry::eventsDone);
        }
        log.accept(entry);
    }

    /** Nothing may be recorded meanwhile. A call that is still in flight gets the line that a crash would give it. */
    @Override
    public void close() throws IOException {
        try (recovery;
                journal;
                webhooks;
                log) {
            for (JournalEntry entry : journal == null ? List.<JournalEntry>of() : journal.read()) {
                if (entry.isInFlight()) {
                    submit(entry, EventJson.read(entry.events()));
                }
            }
        }
    }

    private final class Call implements InFlight {
        private JsonLines.@Nullable Encoded encoded;
        private @Nullable JournalEntry standing;

        @Override
        public void update(DecisionRecord unanswered, List<AuditTrigger> audits) {
            if (journal != null) {
                replace(unanswered, webhooks.preview(unanswered, audits), true);
            }
        }

        @Override
        public void finish(DecisionRecord record, List<AuditTrigger> audits) {
            List<Event> events = webhooks.render(record, audits);
            submit(replace(record, events, false), events);
            observer.accept(record);
        }

        private JournalEntry replace(DecisionRecord record, List<Event> events, boolean inFlight) {
            encoded = encoded == null ? JsonLines.encode(record) : encoded.followedBy(record);
            byte[] line = encoded.line();
            byte[] json = EventJson.write(events);
            JournalEntry entry =
                    journal == null ? JournalEntry.inMemory(line, json) : journal.put(line, json, inFlight, standing);
            if (standing != null) {
                standing.discard();
            }
            standing = entry;
            return entry;
        }
    }
}
