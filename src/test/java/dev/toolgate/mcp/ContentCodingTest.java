package dev.toolgate.mcp;

import static com.google.common.primitives.Bytes.concat;
import static dev.toolgate.mcp.Bodies.deflate;
import static dev.toolgate.mcp.Bodies.gzip;
import static dev.toolgate.mcp.Bodies.json;
import static dev.toolgate.mcp.Bodies.read;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.argumentSet;

import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.IOException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class ContentCodingTest {
    private static final String ENCODING = "Content-Encoding";
    private static final byte[] CALL = json(Bodies.call("read_file"));
    private static final ParsedBody READ_FILE = Bodies.message("1", "tools/call", "read_file");
    private static final int LIMIT = 100_000;

    static Stream<Arguments> readable() throws IOException {
        byte[] plain = gzip(CALL);
        byte[] everyField = HexFormat.of().parseHex("1f8b081e0000000000ff" + "0200aa00" + "6e00" + "6300" + "0000");
        return Stream.of(
                argumentSet("identity", "identity", CALL),
                argumentSet("gzip", "GZip", plain),
                argumentSet("x-gzip", "x-gzip, identity", plain),
                argumentSet("deflate", "deflate", deflate(CALL)),
                argumentSet("two layers", "deflate,gzip", gzip(deflate(CALL))),
                argumentSet(
                        "optional gzip fields",
                        "gzip",
                        concat(everyField, Arrays.copyOfRange(plain, 10, plain.length))),
                argumentSet("several members", "gzip", concat(gzip(new byte[0]), gzip(json(" ")), plain)));
    }

    @ParameterizedTest
    @MethodSource("readable")
    void knownCodingsAreUndone(String coding, byte[] body) {
        assertThat(read(body, ENCODING, coding)).isEqualTo(READ_FILE);
    }

    @Test
    void repeatedHeadersFormOneList() throws IOException {
        assertThat(read(gzip(deflate(CALL)), ENCODING, "deflate", ENCODING, "gzip"))
                .isEqualTo(READ_FILE);
    }

    static Stream<Arguments> unreadable() throws IOException {
        byte[] plain = gzip(CALL);
        byte[] wrongChecksum = plain.clone();
        wrongChecksum[plain.length - 8] ^= 1;
        return Stream.of(
                argumentSet("an unknown coding", "br", CALL),
                argumentSet("three layers", "gzip,gzip,gzip", gzip(gzip(plain))),
                argumentSet("not compressed", "gzip", CALL),
                argumentSet("a wrong checksum", "gzip", wrongChecksum),
                argumentSet("a second call in a second member", "gzip", concat(plain, plain)),
                argumentSet("data after gzip", "gzip", concat(plain, CALL)),
                argumentSet("data after deflate", "deflate", concat(deflate(CALL), deflate(json(" ")))),
                argumentSet("data after the outer layer", "deflate,gzip", concat(gzip(deflate(CALL)), new byte[1])));
    }

    @ParameterizedTest
    @MethodSource("unreadable")
    void whatDoesNotDecodeWholeIsUnreadable(String coding, byte[] body) {
        assertThat(read(body, ENCODING, coding)).isInstanceOf(ParsedBody.Unreadable.class);
    }

    @Test
    void aBodyCutAnywhereIsUnreadable() throws IOException {
        for (var coded : Map.of("gzip", gzip(CALL), "deflate", deflate(CALL)).entrySet()) {
            for (int length = 1; length < coded.getValue().length; length++) {
                assertThat(read(Arrays.copyOf(coded.getValue(), length), ENCODING, coded.getKey()))
                        .isInstanceOf(ParsedBody.Unreadable.class);
            }
        }
    }

    @Test
    void whiteSpaceIsNoBodyEvenIfItClaimsToBeCompressed() {
        assertThat(read(json(" \n"), ENCODING, "gzip")).isEqualTo(new ParsedBody.Empty());
    }

    static Stream<Arguments> tooLarge() throws IOException {
        byte[] emptyMembers =
                concat(Collections.nCopies(LIMIT, gzip(new byte[0])).toArray(byte[][]::new));
        return Stream.of(
                argumentSet("as sent", "br", padded(LIMIT + 1)),
                argumentSet("decoded", "gzip", gzip(padded(LIMIT + 1))),
                argumentSet("and not JSON", "deflate", deflate(new byte[LIMIT + 1])),
                argumentSet("in the inner layer", "gzip,gzip", gzip(gzip(new byte[LIMIT * 100]))),
                argumentSet("in the outer layer only", "gzip,gzip", gzip(concat(emptyMembers, gzip(CALL)))),
                argumentSet("in the outer layer, around rubbish", "gzip,gzip", gzip(new byte[LIMIT + 1])));
    }

    @ParameterizedTest
    @MethodSource("tooLarge")
    void tooLargeWinsOverUnreadable(String coding, byte[] body) {
        assertThat(readLimited(coding, body)).isEqualTo(new ParsedBody.TooLarge(LIMIT));
    }

    @Test
    void aBodyOfExactlyTheLimitIsRead() throws IOException {
        assertThat(readLimited("identity", padded(LIMIT))).isEqualTo(READ_FILE);
        assertThat(readLimited("gzip", gzip(padded(LIMIT)))).isEqualTo(READ_FILE);
    }

    private static ParsedBody readLimited(String coding, byte[] body) {
        return McpReader.read(Headers.of(ENCODING, coding), Body.of(body), new BodyLimits(LIMIT, 10), null);
    }

    private static byte[] padded(int size) {
        return concat(CALL, json(" ".repeat(size - CALL.length)));
    }
}
