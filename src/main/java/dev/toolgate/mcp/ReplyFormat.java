package dev.toolgate.mcp;

import com.google.common.base.Ascii;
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
        return mediaTypes.stream().anyMatch(types -> Ascii.toLowerCase(types).contains(EVENT_STREAM));
    }

    /** {@code awaitsEvents} is whether the client asked for an event stream: some then read any reply as one. */
    public static ReplyFormat of(Headers reply, boolean awaitsEvents) throws UnfilterableException {
        // Clients look for these names anywhere in the header.
        String type = Ascii.toLowerCase(String.join(",", reply.all("content-type")));
        boolean json = type.contains("application/json");
        boolean events = type.contains(EVENT_STREAM) || (awaitsEvents && !json);
        if (!json && !events) {
            return new ReplyFormat(Framing.OTHER, List.of());
        }
        if ((json && events) || !ContentHeaders.allowUtf8(reply)) {
            throw new UnfilterableException("its Content-Type names two formats, or a charset other than UTF-8");
        }
        List<Coding> codings = ContentHeaders.codings(reply)
                .orElseThrow(() -> new UnfilterableException("its Content-Encoding is not one the gateway can undo"));
        // A stream has no size limit, and each layer can multiply the work of a read by a thousand.
        if (events && codings.size() > 1) {
            throw new UnfilterableException("it is an event stream that is compressed more than once");
        }
        return new ReplyFormat(json ? Framing.JSON : Framing.EVENTS, codings);
    }

    /** A whole body with its codings undone. */
    public byte[] decode(byte[] body, long limit) throws UnfilterableException {
        if (codings.isEmpty() || body.length == 0) {
            return body;
        }
        try (DecodedBody decoded = new DecodedBody(Body.of(body), codings, limit)) {
            try {
                return decoded.stream().readAllBytes();
            } catch (IOException e) {
                throw decoded.exceedsLimit() ? tooLarge(limit) : undecodable();
            }
        }
    }

    public static UnfilterableException tooLarge(long limit) {
        return new UnfilterableException("a message is over the limit of " + limit + " bytes (--max-body-size)");
    }

    public static UnfilterableException undecodable() {
        return new UnfilterableException("it does not decode as its Content-Encoding says");
    }
}
