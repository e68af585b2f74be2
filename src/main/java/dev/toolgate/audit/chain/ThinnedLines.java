package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import org.jspecify.annotations.Nullable;

/** Sums up the lines of a file that rotation has left gaps in, where the chain cannot show that none is missing. */
final class ThinnedLines {
    private final Hashes digest = new Hashes();
    private String first = "";
    private long count;

    void add(ChainFields line) {
        first = count++ == 0 ? line.hash() : first;
        digest.add(line.hash().getBytes(ISO_8859_1), 0, Hashes.LENGTH);
    }

    /** Null if there were none. */
    Extent.@Nullable Thinned finish() {
        return count == 0 ? null : new Extent.Thinned(first, count, digest.finish());
    }
}
