package dev.toolgate.audit.chain;

import java.io.IOException;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Follows a merge of a log's two oldest files, so that what is kept of them can be signed. It checks all that it is shown,
 * or a rotation would put the gateway's signature on an edit.
 */
public final class Thinning {
    private final Extent before;
    private final Hashes hashes = new Hashes();
    private final ThinnedLines earlier = new ThinnedLines();
    private final ThinnedLines kept = new ThinnedLines();
    private @Nullable Link last;
    private long unsignedBytes;

    Thinning(Extent before) {
        this.before = before;
    }

    /** Takes each line in order, with its line end. */
    public void add(byte[] line, int from, int length, boolean isKept) throws IOException {
        int to = from + length - 1;
        ChainFields fields = ChainFields.of(line, from, to);
        if (fields == null) {
            unsignedBytes += length;
            require(last == null && unsignedBytes <= before.unsignedBytes());
            return;
        }
        require(fields.fit(line, from, to, hashes));
        require(last == null || last.seq() < fields.seq());
        if (fields.seq() <= before.expired()) {
            earlier.add(fields);
        } else if (fields.seq() > before.expired() + 1) {
            require(new Link(fields.seq() - 1, fields.prev()).equals(last));
        }
        last = fields.link();
        if (isKept) {
            kept.add(fields);
        }
    }

    Extent after() throws IOException {
        require(Objects.equals(earlier.finish(), before.thinned())
                && (last == null || before.ends().contains(last)));
        return before.thinnedThrough(last == null ? before.expired() : last.seq(), kept.finish());
    }

    private static void require(boolean asSigned) throws IOException {
        if (!asSigned) {
            throw new IOException("they are not as they were signed");
        }
    }
}
