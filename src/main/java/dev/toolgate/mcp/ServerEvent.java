package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.primitives.Bytes;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;

/** One piece of an event stream, as {@link EventSplitter} cuts them. It may be large, so it is read in place. */
public final class ServerEvent {
    private static final String BYTE_ORDER_MARK = "\u00ef\u00bb\u00bf";

    private final byte[] piece;

    private interface LineVisitor {
        void visit(int start, int end);
    }

    public ServerEvent(byte[] piece) {
        this.piece = piece;
    }

    /** An event whose data is {@code message}, which must have no line break. */
    public static byte[] carrying(byte[] message) {
        return event("event: message\n".getBytes(US_ASCII), message);
    }

    /** Whether it tells a client of the 2024 transport where to post. */
    public boolean namesEndpoint() {
        boolean[] last = {false};
        forEachValue("event", (start, end) -> last[0] = end - start == "endpoint".length() && has(start, "endpoint"));
        return last[0];
    }

    public byte[] data() {
        int[] size = {0};
        forEachValue("data", (start, end) -> size[0] += end - start + 1);
        ByteBuffer data = ByteBuffer.allocate(Math.max(0, size[0] - 1));
        forEachValue("data", (start, end) -> {
            data.put(piece, start, end - start);
            if (data.hasRemaining()) {
                data.put((byte) '\n');
            }
        });
        return data.array();
    }

    /** This event with its data replaced by {@code message}, which must have no carriage return. */
    public byte[] with(byte[] message) {
        ByteArrayOutputStream others = new ByteArrayOutputStream();
        forEachLine((start, end) -> {
            if (!sets("data", start, end)) {
                others.write(piece, start, end - start);
                others.write('\n');
            }
        });
        return event(
                others.toByteArray(),
                new String(message, ISO_8859_1).replace("\n", "\ndata: ").getBytes(ISO_8859_1));
    }

    private static byte[] event(byte[] otherLines, byte[] message) {
        return Bytes.concat(otherLines, "data: ".getBytes(US_ASCII), message, "\n\n".getBytes(US_ASCII));
    }

    private void forEachValue(String field, LineVisitor values) {
        forEachLine((start, end) -> {
            if (sets(field, start, end)) {
                int colon = start + field.length();
                values.visit(Math.min(colon + (has(colon, ": ") ? 2 : 1), end), end);
            }
        });
    }

    /** Passes over empty lines. */
    private void forEachLine(LineVisitor lines) {
        int start = has(0, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length() : 0;
        for (int end = start; end <= piece.length; end++) {
            if (end == piece.length || EventSplitter.isLineBreak(piece[end])) {
                if (end > start) {
                    lines.visit(start, end);
                }
                start = end + 1;
            }
        }
    }

    private boolean sets(String field, int start, int end) {
        return has(start, field) && (start + field.length() == end || piece[start + field.length()] == ':');
    }

    private boolean has(int at, String text) {
        for (int i = 0; i < text.length(); i++) {
            if (at + i >= piece.length || piece[at + i] != (byte) text.charAt(i)) {
                return false;
            }
        }
        return true;
    }
}
