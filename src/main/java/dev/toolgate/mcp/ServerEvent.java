package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.stream.Collectors;
import java.util.stream.Stream;

/** One piece of an event stream, as {@link EventSplitter} cuts them. */
public final class ServerEvent {
    private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";

    /** Decoded as ISO-8859-1, so that every byte survives a round trip. */
    private final String text;

    public ServerEvent(byte[] piece) {
        String all = new String(piece, ISO_8859_1);
        text = all.startsWith(BYTE_ORDER_MARK) ? all.substring(BYTE_ORDER_MARK.length()) : all;
    }

    /** An event whose data is {@code message}, which must have no line break. */
    public static byte[] carrying(byte[] message) {
        return event("event: message\n", message);
    }

    /** Whether it tells a client of the 2024 transport where to post. */
    public boolean namesEndpoint() {
        return values("event").reduce("", (earlier, later) -> later).equals("endpoint");
    }

    public byte[] data() {
        StringBuilder data = new StringBuilder();
        values("data").forEach(value -> data.append(value).append('\n'));
        return data.substring(0, Math.max(0, data.length() - 1)).getBytes(ISO_8859_1);
    }

    /** This event with its data replaced by {@code message}, which must have no line break. */
    public byte[] with(byte[] message) {
        return event(
                text.lines()
                        .filter(line -> !line.isEmpty() && !sets(line, "data"))
                        .map(line -> line + "\n")
                        .collect(Collectors.joining()),
                message);
    }

    private static byte[] event(String otherLines, byte[] message) {
        return (otherLines + "data: " + new String(message, ISO_8859_1) + "\n\n").getBytes(ISO_8859_1);
    }

    private Stream<String> values(String field) {
        return text.lines().filter(line -> sets(line, field)).map(line -> {
            int start = field.length() + (line.startsWith(": ", field.length()) ? 2 : 1);
            return line.substring(Math.min(start, line.length()));
        });
    }

    private static boolean sets(String line, String field) {
        return line.startsWith(field) && (line.length() == field.length() || line.charAt(field.length()) == ':');
    }
}
