package dev.toolgate.mcp;

import java.nio.ByteBuffer;
import java.util.function.Consumer;

/**
 * Cuts a {@code text/event-stream} into pieces, each as soon as it is complete. No byte is dropped or changed. A body
 * that begins as JSON does is mislabelled, and stays in one piece.
 */
public final class EventSplitter {
    private static final String BLANK_OR_BYTE_ORDER_MARK = " \t\r\n\u00ef\u00bb\u00bf";

    /** The last three begin UTF-16 and UTF-32, which some JSON parsers detect. */
    private static final String STARTS_JSON = "{[\0\u00fe\u00ff";

    private final ByteAccumulator held = new ByteAccumulator();
    private boolean begun;
    private boolean isJson;
    private boolean lineIsEmpty = true;
    private boolean afterCarriageReturn;
    private boolean isComment;

    /** Hands on each piece that these bytes complete. */
    public void add(byte[] bytes, Consumer<byte[]> pieces) {
        ByteBuffer input = ByteBuffer.wrap(bytes);
        while (readPiece(input)) {
            pieces.accept(take());
        }
    }

    /**
     * Reads to the end of a piece: an event or a comment, with the empty lines that follow it. Returns false if the
     * input, which must wrap a whole array, is used up first.
     */
    public boolean readPiece(ByteBuffer input) {
        int start = input.position();
        boolean ended = false;
        while (input.hasRemaining() && (!ended || isLineBreak(input.get(input.position())))) {
            boolean isFirst = input.position() == start && held.size() == 0;
            byte next = input.get();
            ended |= !beginsAsJson(next) && ends(next, isFirst);
        }
        held.add(input.array(), input.arrayOffset() + start, input.arrayOffset() + input.position());
        return ended;
    }

    /** Whether the body is JSON after all, so that its one piece is a message and not an event. */
    public boolean isJson() {
        return isJson;
    }

    private boolean beginsAsJson(byte next) {
        if (!begun && BLANK_OR_BYTE_ORDER_MARK.indexOf(next & 0xff) < 0) {
            begun = true;
            isJson = STARTS_JSON.indexOf(next & 0xff) >= 0;
        }
        return isJson;
    }

    static boolean isLineBreak(byte next) {
        return next == '\r' || next == '\n';
    }

    private boolean ends(byte next, boolean isFirst) {
        boolean completesLineBreak = afterCarriageReturn && next == '\n';
        afterCarriageReturn = next == '\r';
        if (isFirst) {
            isComment = next == ':';
        }
        if (completesLineBreak) {
            return isFirst;
        }
        boolean wasEmpty = lineIsEmpty;
        lineIsEmpty = isLineBreak(next);
        return lineIsEmpty && (wasEmpty || isComment);
    }

    /** The size of the piece so far. */
    public long held() {
        return held.size();
    }

    /** Removes the piece. The standard drops one that the stream ends in, but some clients take it for an event. */
    public byte[] take() {
        return held.take();
    }
}
