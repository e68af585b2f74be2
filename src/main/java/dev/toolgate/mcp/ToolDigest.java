package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import org.erdtman.jcs.JsonCanonicalizer;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.TokenStreamFactory;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.core.json.JsonWriteFeature;

/** What a pin holds: the SHA-256 of a tool's definition in the canonical form of RFC 8785. */
final class ToolDigest {
    /** In characters. Sorting the keys builds a tree, which takes many times the memory of the text. */
    private static final int MAX_SORTED = 1 << 20;

    /** In bytes. An escape takes six for a character, so no longer text is short enough to sort. */
    private static final int MAX_DECODED = 6 * MAX_SORTED;

    /** Escaped, a lone surrogate comes out as it went in. */
    private static final JsonFactory JSON = JsonFactory.builder()
            .disable(TokenStreamFactory.Feature.CANONICALIZE_PROPERTY_NAMES)
            .disable(JsonWriteFeature.COMBINE_UNICODE_SURROGATES_IN_UTF8)
            .build();

    private ToolDigest() {}

    /** {@code definition} is valid JSON in UTF-8, with no white space. */
    static String of(ByteBuffer definition) {
        return definition.remaining() > MAX_DECODED
                ? "sha256:" + Hashing.sha256().hashBytes(definition)
                : of(respelled(UTF_8.decode(definition).toString()));
    }

    /** With one spelling for each string, which counts where there is no canonical form. Numbers keep theirs. */
    private static String respelled(String definition) {
        ByteArrayOutputStream text = new ByteArrayOutputStream();
        try (JsonParser json = JSON.createParser(ObjectReadContext.empty(), definition);
                JsonGenerator out = JSON.createGenerator(ObjectWriteContext.empty(), text)) {
            for (JsonToken token = json.nextToken(); token != null; token = json.nextToken()) {
                if (token.isNumeric()) {
                    out.writeNumber(json.getString());
                } else {
                    out.copyCurrentEvent(json);
                }
            }
        }
        return text.toString(UTF_8);
    }

    static String of(String definition) {
        return "sha256:" + Hashing.sha256().hashBytes(canonical(definition));
    }

    /** A definition that cannot be made canonical is hashed as it is, so a change to it is still noticed. */
    private static ByteBuffer canonical(String definition) {
        try {
            String text = definition.length() > MAX_SORTED
                    ? definition
                    : new JsonCanonicalizer(definition).getEncodedString();
            return UTF_8.newEncoder().encode(CharBuffer.wrap(text));
        } catch (IOException loneSurrogateOrHugeNumber) {
            return UTF_8.encode(definition);
        }
    }
}
