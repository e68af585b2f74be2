package dev.toolgate.net;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Checks paths and URIs for traversal, under every decoding that a server might apply. */
public final class LoosePaths {
    private static final Pattern CLIMB = Pattern.compile("(^|[/\\\\:=])\\.\\.($|[/\\\\?#; ])");
    private static final Splitter SEGMENTS = Splitter.on('/').omitEmptyStrings();
    private static final CharMatcher CONTROL = CharMatcher.javaIsoControl();

    private LoosePaths() {}

    /** Whether a URI holds a {@code ..} segment in any spelling, or a character that URL parsers drop. */
    public static boolean mayClimb(String uri) {
        String decoded = WireText.unescapeFully(uri);
        return CONTROL.matchesAnyOf(decoded) || CLIMB.matcher(decoded).find();
    }

    /** Whether an absolute path is that folder or below it, also with escapes decoded or backslashes as slashes. */
    public static boolean isWithin(String path, String folder) {
        String decoded = WireText.unescapeFully(path);
        List<String> root = segments(folder);
        if (!path.startsWith("/") || !folder.startsWith("/") || CONTROL.matchesAnyOf(decoded)) {
            return false;
        }
        for (String reading : path.equals(decoded) ? List.of(path) : List.of(path, decoded, WireText.unescape(path))) {
            if (!startsWith(reading, root)
                    || (reading.contains("\\") && !startsWith(reading.replace('\\', '/'), root))) {
                return false;
            }
        }
        return true;
    }

    private static boolean startsWith(String path, List<String> root) {
        List<String> found = segments(path);
        return found.size() >= root.size() && found.subList(0, root.size()).equals(root);
    }

    private static List<String> segments(String path) {
        List<String> segments = new ArrayList<>();
        for (String segment : SEGMENTS.split(path)) {
            if (segment.equals("..")) {
                segments.subList(Math.max(0, segments.size() - 1), segments.size())
                        .clear();
            } else if (!segment.equals(".")) {
                segments.add(segment);
            }
        }
        return segments;
    }
}
