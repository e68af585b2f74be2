package dev.toolgate.mcp;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.toolgate.net.Headers;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** What {@code Content-Encoding} and {@code Content-Type} say about turning a body into text. */
final class ContentHeaders {
    private static final int MAX_CODINGS = 2;
    private static final Splitter LIST =
            Splitter.on(',').trimResults(CharMatcher.anyOf(" \t")).omitEmptyStrings();

    // Servers differ on repeated, quoted and "charset*" parameters, so any mention of another charset counts.
    private static final Pattern OTHER_CHARSET =
            Pattern.compile("charset\\s*+(?:\\*|=(?!\\s*+(\"?)utf-?8\\1\\s*+(?:[;,]|\\z)))", Pattern.CASE_INSENSITIVE);

    private ContentHeaders() {}

    /** The codings in the order to undo them; absent if one is unknown or there are too many. */
    static Optional<List<Coding>> codings(Headers headers) {
        List<Coding> codings = new ArrayList<>();
        for (String value : headers.all("content-encoding")) {
            for (String token : LIST.split(Ascii.toLowerCase(value))) {
                switch (token) {
                    case "identity" -> {}
                    case "gzip", "x-gzip" -> codings.add(Coding.GZIP);
                    case "deflate" -> codings.add(Coding.DEFLATE);
                    default -> {
                        return Optional.empty();
                    }
                }
            }
        }
        Collections.reverse(codings);
        return codings.size() > MAX_CODINGS ? Optional.empty() : Optional.of(codings);
    }

    static boolean allowUtf8(Headers headers) {
        for (String value : headers.all("content-type")) {
            if (value.indexOf('=') >= 0 && OTHER_CHARSET.matcher(value).find()) {
                return false;
            }
        }
        return true;
    }
}
