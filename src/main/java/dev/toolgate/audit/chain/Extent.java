package dev.toolgate.audit.chain;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Which of a log's lines must still be there. Every checkpoint repeats it, so the newest is all that is needed.
 *
 * @param ends the last lines of the newest rotated files, newest first
 * @param expired Toolgate's rotation has removed the lines up to this {@code seq}, other than those in {@code thinned}
 * @param moved the lines up to this one were handed to another tool's rotation, with SIGHUP
 * @param unsignedBytes the most that can be left of what the log held before it was signed
 */
record Extent(List<Link> ends, long expired, @Nullable Thinned thinned, long moved, long unsignedBytes) {
    /** The oldest file, once rotation has removed a heavy caller's lines from it. {@code digest} covers its lines' hashes. */
    record Thinned(String first, long lines, String digest) {}

    static Extent of(SignedJson json) {
        return new Extent(
                Splitter.on(' ')
                        .omitEmptyStrings()
                        .splitToStream(json.text("ends"))
                        .map(Link::parse)
                        .toList(),
                json.number("expired"),
                json.number("thinnedLines") == 0
                        ? null
                        : new Thinned(
                                json.text("thinnedFirst"), json.number("thinnedLines"), json.text("thinnedDigest")),
                json.number("moved"),
                json.number("unsignedBytes"));
    }

    void putIn(Map<String, Object> fields) {
        List<String> texts = new ArrayList<>();
        ends.forEach(end -> texts.add(end.toString()));
        fields.put("ends", String.join(" ", texts));
        fields.put("expired", expired);
        fields.put("moved", moved);
        fields.put("unsignedBytes", unsignedBytes);
        if (thinned != null) {
            fields.put("thinnedFirst", thinned.first());
            fields.put("thinnedLines", thinned.lines());
            fields.put("thinnedDigest", thinned.digest());
        }
    }

    /** The last {@code seq} in the file of that age; 0 if it is from before the log was signed. */
    long end(int age) {
        return age <= ends.size() ? ends.get(age - 1).seq() : 0;
    }

    Extent rotatedAt(Link end) {
        return new Extent(
                Stream.concat(Stream.of(end), ends.stream())
                        .distinct()
                        .limit(LogFiles.COUNT - 1)
                        .toList(),
                expired,
                thinned,
                moved,
                unsignedBytes);
    }

    /** It goes by the recorded ends, not by what the files hold, so that an edit cannot make more lines expire. */
    Extent expiredFrom(int age) {
        long through = Math.max(expired, end(age));
        return new Extent(ends, through, null, moved, through > 0 && moved == 0 ? 0 : unsignedBytes);
    }

    Extent thinnedThrough(long seq, @Nullable Thinned rest) {
        return new Extent(ends, seq, rest, moved, unsignedBytes);
    }

    Extent movedThrough(long seq) {
        return new Extent(ends, expired, thinned, seq, unsignedBytes);
    }
}
