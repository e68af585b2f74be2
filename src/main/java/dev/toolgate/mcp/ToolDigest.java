package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.Hashing;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import org.erdtman.jcs.JsonCanonicalizer;

/** What a pin holds: the SHA-256 of a tool's definition in the canonical form of RFC 8785. */
final class ToolDigest {
    /** In characters. Sorting the keys builds a tree, which takes many times the memory of the text. */
    private static final int MAX_SORTED = 1 << 20;

    private ToolDigest() {}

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
