package dev.toolgate.mcp;

import static java.util.Comparator.comparing;
import static java.util.Comparator.naturalOrder;
import static java.util.Comparator.nullsFirst;

import com.google.common.base.Strings;
import dev.toolgate.mcp.ParsedBody.Message;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;

/** Reads a JSON array. It may have millions of members, so only the distinct ones are kept. */
final class BatchReader {
    private static final Comparator<Message> ORDER = comparing(Message::method, nullsFirst(naturalOrder()))
            .thenComparing(Message::subject, nullsFirst(naturalOrder()))
            .thenComparing(Message::asksForTask);

    private final List<ParsedBody> members = new ArrayList<>();

    /** A tree, since the sender could choose names whose hashes collide. */
    private final Set<Message> seen = new TreeSet<>(ORDER);

    private long characters;
    private boolean ambiguous;

    private BatchReader() {}

    /** Reads from the opening bracket to the closing one. */
    static ParsedBody.Batch read(JsonParser json) {
        BatchReader batch = new BatchReader();
        while (!json.streamReadContext().inRoot() && batch.isWithinLimits()) {
            // An array inside a batch is a batch too, so brackets are passed over.
            if (json.nextToken() == JsonToken.START_OBJECT) {
                batch.add(Envelope.read(json, null));
            }
        }
        Envelope.skipTo(json, 0);
        return new ParsedBody.Batch(batch.members);
    }

    private void add(ParsedBody member) {
        if (member instanceof Message message) {
            if (!seen.add(message)) {
                return;
            }
            characters += Strings.nullToEmpty(message.method()).length()
                    + Strings.nullToEmpty(message.subject()).length();
            if (isWithinLimits()) {
                members.add(new Message(
                        null, message.method(), message.subject(), CallArguments.NONE, message.asksForTask()));
                return;
            }
        }
        if (!ambiguous) {
            ambiguous = true;
            members.add(new ParsedBody.Ambiguous());
        }
    }

    private boolean isWithinLimits() {
        return seen.size() <= BodyLimits.MAX_BATCH_MEMBERS && characters <= BodyLimits.MAX_BATCH_CHARACTERS;
    }
}
