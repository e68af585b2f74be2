package dev.toolgate.policy.credential;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import dev.toolgate.net.Body;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.input.Request;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;

/** Reads and writes queries and form bodies. Each character of any text here stands for one byte. */
final class Form {
    static final String MEDIA_TYPE = "application/x-www-form-urlencoded";
    static final Splitter PAIRS = Splitter.on('&').omitEmptyStrings();

    private static final CharMatcher UNRESERVED = CharMatcher.inRange('a', 'z')
            .or(CharMatcher.inRange('A', 'Z'))
            .or(CharMatcher.inRange('0', '9'))
            .or(CharMatcher.anyOf("-._~"))
            .precomputed();
    private static final HexFormat HEX = HexFormat.of().withUpperCase();

    /** A name and its value, decoded. */
    record Pair(String name, String value) {
        static final Comparator<Pair> ORDER = Comparator.comparing(Pair::name).thenComparing(Pair::value);

        static Pair decode(String pair) {
            List<String> parts = Splitter.on('=').limit(2).splitToList(pair.replace('+', ' '));
            return new Pair(WireText.unescape(parts.get(0)), parts.size() == 1 ? "" : WireText.unescape(parts.get(1)));
        }

        Pair escaped() {
            return new Pair(escape(name), escape(value));
        }

        String withEquals() {
            return name + "=" + value;
        }

        String bareIfEmpty() {
            return value.isEmpty() ? name : withEquals();
        }
    }

    private Form() {}

    static Stream<Pair> decode(String form) {
        return PAIRS.splitToStream(form).map(Pair::decode);
    }

    /** Escapes all but the unreserved characters of RFC 3986. */
    static String escape(String bytes) {
        StringBuilder escaped = new StringBuilder(bytes.length());
        for (int i = 0; i < bytes.length(); i++) {
            char c = bytes.charAt(i);
            if (UNRESERVED.matches(c)) {
                escaped.append(c);
            } else {
                HEX.toHexDigits(escaped.append('%'), (byte) c);
            }
        }
        return escaped.toString();
    }

    /** The media type of a POST's body, in lower case and without parameters; empty for any other request. */
    static String postedType(Request request) {
        List<String> types = request.headers().all("content-type");
        return request.method().equals("POST") && types.size() == 1
                ? Ascii.toLowerCase(
                        Splitter.on(';').trimResults().splitToList(types.get(0)).get(0))
                : "";
    }

    /** The body must be whole, and small enough to hold again. */
    static String read(Body body) {
        try (InputStream bytes = body.open()) {
            return new String(bytes.readAllBytes(), ISO_8859_1);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
