package dev.toolgate.mcp;

import static dev.toolgate.mcp.Bodies.call;
import static dev.toolgate.mcp.Bodies.json;
import static dev.toolgate.mcp.Bodies.read;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import java.lang.management.ManagementFactory;
import java.nio.charset.Charset;
import java.util.HexFormat;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.core.JsonParser;
import tools.jackson.core.TokenStreamContext;
import tools.jackson.databind.json.JsonMapper;

class McpReaderTest {
    private static final ParsedBody READ_FILE = Bodies.message("1", "tools/call", "read_file");

    @ParameterizedTest
    @ValueSource(strings = {"", " \r\n\t", "\uFEFF"})
    void whiteSpaceIsNoBody(String body) {
        assertThat(read(json(body))).isEqualTo(new ParsedBody.Empty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "\uFEFF{'id':1,'method':'tools/call','params':{'name':'read_file'}}",
                "\n{'params':{'arguments':{'name':'x','Name':'y','name':1},'name':'read_file'},'id':1,'method':'tools\\/call'}\r\n",
                "{'id':1,'\\u006dethod':'tools\\u002fcall','params':{'n\\u0061me':'read\\u005ffile'}}",
                "{'id':1,'name':'x','extra':{'method':'ping'},'method':'tools/call','params':{'name':'read_file','uri':'x'}}"
            })
    void findsTheCallHoweverItIsWritten(String body) {
        assertThat(read(json(body))).isEqualTo(READ_FILE);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "{'method':'tools/call','params':{'name':'a','name':'b'}}",
                "{'method':'tools/call','params':{'name':'a','Name':'b'}}",
                "{'method':'tools/call','params':{'name':'a','name\\u0000':'b'}}",
                "{'method':'tools/call','params':{'name':'a'},'params':{}}",
                "{'method':'tools/call','params':{'name':'a'},'paramſ':{'name':'b'}}",
                "{'method':'tools/call','params':{'name':'a','task':1,'tas\\u212a':2}}",
                "{'method':'tools/call','method':'ping'}",
                "{'method':'ping','METHOD':'tools/call'}",
                "{'method':1,'method':'tools/call'}",
                "{'method\\u0000':'tools/call'}",
                "{'Method':'tools/call'}"
            })
    void aCallThatServersReadDifferentlyIsAmbiguous(String body) {
        assertThat(read(json(body))).isEqualTo(new ParsedBody.Ambiguous());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "secret=1",
                "'secret'",
                "12",
                "null",
                "{'secret':",
                "{}{}",
                "{} secret",
                "[]]",
                "{'a':NaN}",
                "{'a':01}",
                "{'a':[1,]}",
                "{/*secret*/}",
                "{'a':'line\nbreak'}",
                "{'a':'\\secret'}",
                "\uFEFF\uFEFF{}",
                "{}\0"
            })
    void anythingButOneObjectOrArrayIsUnreadableAndNeverQuoted(String body) {
        assertThat(read(json(body)))
                .isInstanceOfSatisfying(
                        ParsedBody.Unreadable.class, it -> assertThat(it.why()).doesNotContain("secret"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"c0af", "e080af", "eda080", "f4908080", "ff", "80", "e282"})
    void malformedUtf8IsUnreadableEvenInASkippedString(String hex) {
        String bytes = new String(HexFormat.of().parseHex(hex), ISO_8859_1);
        assertThat(read(("{\"a\":[\"" + bytes + "\"]}").getBytes(ISO_8859_1)))
                .isEqualTo(new ParsedBody.Unreadable("the body is not valid UTF-8"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16", "UTF-16LE", "UTF-16BE", "UTF-32LE", "UTF-32BE"})
    void wideEncodingsAreNotDetected(String charset) {
        assertThat(read("{}".getBytes(Charset.forName(charset)))).isInstanceOf(ParsedBody.Unreadable.class);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            text/plain                                       | true
            application/json;charset=utf8                    | true
            application/json; Charset="UTF-8" ; v=1          | true
            application/json; charset=utf-7                  | false
            application/json; charset = utf-7                | false
            application/json; charset=utf-8; CHARSET=utf-16  | false
            application/json; charset=utf-8, a/b;charset=l1  | false
            application/json; charset="utf-8;x"              | false
            application/json; charset=utf-88                 | false
            application/json; charset*0=utf-7                | false
            """)
    void everyCharsetNamedMustBeUtf8(String contentType, boolean readable) {
        ParsedBody parsed =
                read(json(call("read_file")), "Content-Type", contentType, "Content-Type", "application/json");
        assertThat(parsed).isInstanceOf(readable ? ParsedBody.Message.class : ParsedBody.Unreadable.class);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "'method':['tools/call']",
                "'method':null",
                "'method':7",
                "'method':'ping','METHOD':{}",
                "'method':true,'method':'ping'"
            })
    void aMethodThatIsNotAStringIsUnreadable(String method) {
        String message = "{" + method + ",'params':{'name':'delete'}}";
        assertThat(read(json(message))).isEqualTo(new ParsedBody.Unreadable("the body's method is not a string"));
        assertThat(members(message)).containsExactly(new ParsedBody.Ambiguous());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'params':{'task':{}}}                       | true
            {'params':{'task':null}}                     | false
            {'task':{},'params':{'arguments':{'task':1}}} | false
            """)
    void aTaskIsAskedForInParams(String body, boolean asks) {
        assertThat(((ParsedBody.Message) read(json(body))).asksForTask()).isEqualTo(asks);
    }

    @Test
    void depthIsLimitedAndTheRefusalNamesTheFlag() {
        assertThat(read(json("[".repeat(1000) + "]".repeat(1000)))).isInstanceOf(ParsedBody.Batch.class);
        assertThat(read(json("[".repeat(1001) + "]".repeat(1001))).toString()).contains("1000", "--max-json-depth");
    }

    @Test
    void depthCountsObjectsAsItDoesArrays() {
        assertThat(read(json("{'a':".repeat(1001) + "1" + "}".repeat(1001))).toString())
                .contains("--max-json-depth");
    }

    @Test
    void ofAHugeNameOnlyTheStartIsKeptAndAHugeIdIsNotEchoed() {
        String huge = "x".repeat(BodyLimits.MAX_KEY_LENGTH);
        assertThat(read(json("{'id':'" + huge + "','params':{'name':'" + huge + "y'},'method':'tools/call'}")))
                .isEqualTo(Bodies.message(null, "tools/call", huge));
    }

    static Stream<Named<Supplier<String>>> hugeValues() {
        return Stream.of(
                Named.of("number", () -> "9".repeat(5_000_000) + "." + "9".repeat(5_000) + "e" + "9".repeat(5_000)),
                Named.of("string", () -> "'" + "x".repeat(30_000_000) + "'"),
                Named.of("key", () -> "{'" + "k".repeat(BodyLimits.MAX_KEY_LENGTH) + "':1}"),
                Named.of("object", () -> "{" + keys(1_000_000) + "}"));
    }

    @ParameterizedTest
    @MethodSource("hugeValues")
    void aHugeArgumentDoesNotHideTheCall(Supplier<String> value) {
        String body = "{'id':1,'method':'tools/call','params':{'arguments':" + value.get() + ",'name':'read_file'}}";
        assertThat(read(json(body))).isEqualTo(READ_FILE);
    }

    @Test
    void oneRepeatAmongManyKeysIsFound() {
        String open =
                "{'id':1,'method':'tools/call','params':{'name':'read_file'," + keys(BodyLimits.MAX_COMPARED_KEYS - 2);
        assertThat(read(json(open + "}}"))).isEqualTo(READ_FILE);
        assertThat(read(json(open + ",'K77':0}}"))).isEqualTo(new ParsedBody.Ambiguous());
    }

    @Test
    void aCallWithTooManyKeysToCompareIsAmbiguousButOtherJsonIsNot() {
        String keys = keys(BodyLimits.MAX_COMPARED_KEYS);
        assertThat(read(json("{" + keys + ",'method':'tools/call'}"))).isEqualTo(new ParsedBody.Ambiguous());
        assertThat(read(json("{" + keys + ",'method':'ping'}"))).isEqualTo(Bodies.message(null, "ping", null));
    }

    @Test
    void aHugeNumberIsNotHeldWhole() {
        byte[] body =
                json("{'a':" + "9".repeat(30_000_000) + "," + call("read_file").substring(1));
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        long before = threads.getCurrentThreadAllocatedBytes();

        assertThat(read(body)).isEqualTo(READ_FILE);
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(body.length / 2);
    }

    @Test
    void aLongRunOfDigitsIsJudgedLikeAnyOtherText() {
        String digits = "7".repeat(3 * BodyLimits.MAX_KEY_LENGTH);
        assertThat(read(json("{'" + digits + "':1}"))).isEqualTo(new ParsedBody.KeyTooLong());
        assertThat(read(json("[" + digits + "x]"))).isInstanceOf(ParsedBody.Unreadable.class);
        assertThat(read(json(call(digits))))
                .isEqualTo(Bodies.message("1", "tools/call", digits.substring(0, BodyLimits.MAX_KEY_LENGTH)));
    }

    @Test
    void theKeysOfASkippedValueAreNotKept() {
        try (JsonParser json = JsonMapper.shared().createParser("{\"outer\":{\"inner\":1}}")) {
            json.nextToken();
            TokenStreamContext object = json.streamReadContext();
            Envelope.skipTo(json, 0);

            assertThat(object.currentName()).isEmpty();
            assertThat(json.nextToken()).isNull();
        }
    }

    @Test
    void theLastMemberOfAHugeBatchIsFound() {
        ParsedBody.Batch batch =
                (ParsedBody.Batch) read(json("[" + "{},1,".repeat(1_000_000) + "[" + call("read_file") + "]]"));
        assertThat(batch.members())
                .containsExactly(Bodies.message(null, null, null), Bodies.message(null, "tools/call", "read_file"));
    }

    @Test
    void aBatchPastItsLimitsEndsInAnAmbiguousMember() {
        String most = IntStream.range(0, BodyLimits.MAX_BATCH_MEMBERS)
                .mapToObj(i -> call("t" + i))
                .collect(Collectors.joining(","));
        assertThat(members(most + "," + most))
                .hasSize(BodyLimits.MAX_BATCH_MEMBERS)
                .doesNotContain(new ParsedBody.Ambiguous());
        assertThat(members(most + "," + call("a") + "," + call("b")))
                .hasSize(BodyLimits.MAX_BATCH_MEMBERS + 1)
                .endsWith(new ParsedBody.Ambiguous());
        assertThat(read(json("[" + most + "," + call("a") + ",{]"))).isInstanceOf(ParsedBody.Unreadable.class);

        String half = "x".repeat(BodyLimits.MAX_BATCH_CHARACTERS / 2);
        assertThat(members(call(half) + "," + call(half) + "," + call(half + "y") + ",{}"))
                .containsExactly(Bodies.message(null, "tools/call", half), new ParsedBody.Ambiguous());
    }

    private static List<ParsedBody> members(String batch) {
        return ((ParsedBody.Batch) read(json("[" + batch + "]"))).members();
    }

    private static String keys(int count) {
        return IntStream.range(0, count).mapToObj(i -> "'k" + i + "':0").collect(Collectors.joining(","));
    }
}
