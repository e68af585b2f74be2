package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharacterCodingException;
import tools.jackson.core.JsonParser;
import tools.jackson.core.ObjectReadContext;
import tools.jackson.core.exc.JacksonIOException;
import tools.jackson.core.json.JsonFactory;

/** Gives Jackson characters. Given bytes, it would guess at UTF-16 and accept overlong UTF-8. */
final class JsonText {
    /** A message up to this size is decoded at once, which is cheaper than setting up a stream's buffers. */
    static final int MAX_DECODED_WHOLE = 2048;

    static final char BYTE_ORDER_MARK = '\ufeff';

    private JsonText() {}

    static JsonParser parseWhole(JsonFactory factory, byte[] message) {
        try {
            CharBuffer text = UTF_8.newDecoder().decode(ByteBuffer.wrap(message));
            int start = text.hasRemaining() && text.get(0) == BYTE_ORDER_MARK ? 1 : 0;
            return factory.createParser(ObjectReadContext.empty(), text.array(), start, text.limit() - start);
        } catch (CharacterCodingException e) {
            throw JacksonIOException.construct(e);
        }
    }
}
