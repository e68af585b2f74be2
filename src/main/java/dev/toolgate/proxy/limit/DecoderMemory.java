package dev.toolgate.proxy.limit;

import dev.toolgate.enforce.RejectedException;

/**
 * Charges a caller for what one connection holds that no request pays for: an unfinished head, TLS hello or frame, or
 * pipelined requests. Netty's decoders do not say what they hold, so it is taken to be what went in and has not come
 * out.
 */
public final class DecoderMemory {
    /** Enough for a handshake or an ordinary head, which then need no accounting. */
    private static final int FREE = 4096;

    /** A TLS record and an HTTP/2 frame, each unfinished, and one read behind them. */
    private static final int MAX_BESIDE_A_HEAD = 96 * 1024;

    private final Quota quota;
    private final long most;
    private long waiting;
    private int lastRead;
    private long kept;
    private long charged;

    public DecoderMemory(Quota quota, int headerSize) {
        this.quota = quota;
        // Pings and window updates never come out, so the count stops at the most that decoders would hold.
        this.most = 2L * headerSize + MAX_BESIDE_A_HEAD;
    }

    public void arrived(int bytes) {
        lastRead = bytes;
        waiting = Math.min(waiting + bytes, most);
    }

    /** Decoders work in order, so when anything comes out, all that came before the last read has been used up. */
    public void cameOut(int bytes) {
        waiting = Math.max(0, Math.min(waiting, lastRead) - bytes);
    }

    /** Adds something that stays for as long as the connection does. */
    public void keep(long bytes) {
        kept += bytes;
    }

    public void settle(long inParser) throws RejectedException {
        long due = Math.max(0, waiting + kept + inParser - FREE);
        if (due > charged) {
            quota.overdraw(due - charged);
        } else if (due < charged) {
            quota.release(charged - due);
        }
        charged = due;
    }

    public void release() {
        quota.release(charged);
        charged = 0;
    }
}
