package dev.toolgate.mcp;

import com.google.common.base.Ascii;
import com.google.common.io.ByteStreams;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.IOException;
import java.util.List;

/** How a reply's body carries messages, as its headers say. */
public record ReplyFormat(Framing framing, List<Coding> codings) {
    public static final String EVENT_STREAM = "text/event-stream";

    public enum Framing {
        JSON,
        EVENTS,
        /** No client looks for messages in it. */
        OTHER
    }

    /** Whether an {@code Accept} or {@code Content-Type} header names an event stream. */
    public static boolean namesEvents(List<String> mediaTypes) {
        for (String types : mediaTypes) {
            if (Ascii.toLowerCase(types).contains(EVENT_STREAM)) {
                return true;
            }
        }
        return false;
    }

    /** {@code expected} says how a body is read whose label names neither format, as some clients do not look at it */
    public static ReplyFormat of(Headers reply, Framing expected) throws UnfilterableException {
        // Clients look for these names anywhere in the header.
        String type = Ascii.toLowerCase(String.join(",", reply.all("content-type")));
        boolean json = type.contains("application/json");
        boolean events = type.contains(EVENT_STREAM);
        Framing framing = json ? Framing.JSON : events ? Framing.EVENTS : expected;
        if (framing == Framing.OTHER) {
            return new ReplyFormat(framing, List.of());
        }
        if ((json && events) || ((json || framing == Framing.EVENTS) && !ContentHeaders.allowUtf8(reply))) {
            throw new UnfilterableException("its Content-Type names two formats, or a charset other than UTF-8");
        }
        List<Coding> codings = ContentHeaders.codings(reply)
                .orElseThrow(() -> new UnfilterableException("its Content-Encoding is not one the gateway can undo"));
        // A stream has no size limit, and each layer can multiply the work of a read by a thousand.
        if (framing == Framing.EVENTS && codings.size() > 1) {
            throw new UnfilterableException("it is an event stream that is compressed more than once");
        }
        return new ReplyFormat(framing, codings);
    }

    /** How many bytes a whole body decodes to, up to any fault. None of them is kept, and it stops past the limit. */
    public long decodedSize(byte[] body, long limit) {
        if (codings.isEmpty()) {
            return body.length;
        }
        try (DecodedBody decoded = new DecodedBody(Body.of(body), codings, limit)) {
            return decoded.exceedsLimit() ? limit + 1 : decoded.size();
        }
    }

    /** A whole body with its codings undone. {@code size} is its {@link #decodedSize} for that limit. */
    public byte[] decode(byte[] body, long size, long limit) throws UnfilterableException {
        if (size > limit) {
            throw tooLarge(limit);
        }
        if (codings.isEmpty() || body.length == 0) {
            return body;
        }
        try (DecodedBody decoded = new DecodedBody(Body.of(body), codings, limit)) {
            byte[] all = new byte[Math.toIntExact(size)];
            ByteStreams.readFully(decoded.stream(), all);
            ByteStreams.exhaust(decoded.stream()); // checks the trailer
            return all;
        } catch (IOException e) {
            throw undecodable();
        }
    }

    public static UnfilterableException tooLarge(long limit) {
        return new UnfilterableException("a message is over the limit of " + limit + " bytes (--max-body-size)");
    }

    public static UnfilterableException undecodable() {
        return new UnfilterableException("it does not decode as its Content-Encoding says");
    }
}
