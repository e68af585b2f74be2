package dev.toolgate.mcp;

import java.util.function.Consumer;

/** Cuts a {@code text/event-stream} into pieces, each as soon as it is complete. No byte is dropped or changed. */
public final class EventSplitter {
    private final ByteAccumulator held = new ByteAccumulator();
    private boolean lineIsEmpty = true;
    private boolean afterCarriageReturn;
    private boolean isComment;

    /** A piece is a whole event, or a comment or line break between events. */
    public void add(byte[] bytes, Consumer<byte[]> pieces) {
        int start = 0;
        for (int at = 0; at < bytes.length; at++) {
            if (ends(bytes[at], at == start && held.size() == 0)) {
                if (afterCarriageReturn && at + 1 < bytes.length && bytes[at + 1] == '\n') {
                    afterCarriageReturn = false;
                    at++;
                }
                held.add(bytes, start, at + 1);
                start = at + 1;
                pieces.accept(held.take());
            }
        }
        held.add(bytes, start, bytes.length);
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
        lineIsEmpty = next == '\r' || next == '\n';
        return lineIsEmpty && (wasEmpty || isComment);
    }

    /** The size of the event that is still incomplete. */
    public long held() {
        return held.size();
    }

    /** What is left when the stream ends. The standard drops it, but some clients take it for an event. */
    public byte[] rest() {
        return held.take();
    }
}
