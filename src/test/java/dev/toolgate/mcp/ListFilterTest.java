package dev.toolgate.mcp;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.hash.Hashing;
import com.google.common.primitives.Bytes;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ListFilterTest {
    private static final ListView ALL_BUT_X = (kind, identity, digest) -> !identity.equals("x");

    private static String filter(String message) throws UnfilterableException {
        byte[] shown = ListFilter.filter(message.replace('\'', '"').getBytes(UTF_8), ALL_BUT_X);
        return shown == null ? null : new String(shown, UTF_8).replace('"', '\'');
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'result':{'tools':[{'name':'x'},{'name':'a'},{'name':'b'}]},'id':1} | {'result':{'tools':[{'name':'a'},{'name':'b'}]},'id':1}
            {'result':{'tools':[{'name':'\\u0078'}],'nextCursor':'2'}}           | {'result':{'tools':[],'nextCursor':'2'}}
            {'result':{'t\\u006fols':[{'a':{'name':'a'},'name':'x'}]}}           | {'result':{'t\\u006fols':[]}}
            {'result':{'resources':[{'uri':'x','name':'a'}]}}                    | {'result':{'resources':[]}}
            {'result':{'resourceTemplates':[{'uriTemplate':'x'}]}}               | {'result':{'resourceTemplates':[]}}
            [{'result':{}},{'result':{'prompts':[{'name':'x'}]}}]                | [{'result':{}},{'result':{'prompts':[]}}]
            {'result':{'cacheScope':'public','tools':null,'ttlMs':5}}            | {'result':{'cacheScope':'private','tools':null,'ttlMs':5}}
            """)
    void aListLosesOnlyWhatIsHidden(String message, String shown) throws Exception {
        assertThat(filter(message)).isEqualTo(shown);
        assertThat(filter("\ufeff\n" + message + "\n")).isEqualTo(shown);
    }

    @Test
    void numbersAndTextKeepTheirValue() throws Exception {
        String list = "{'id':12345678901234567890123,'result':{'tools':[{'name':'é\\n\\uD83D\\uDE00\\uD800',"
                + "'n':[1.10,1E400,-0,true,null]}],'_meta':{'tools':[{'name':'x'}]}}}";

        assertThat(filter(list)).isEqualTo(list);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[DONE]",
                "{'result':{'capabilities':{'tools':{}}}}",
                "{'result':{'structuredContent':{'tools':[{'name':'x'}],'a':1,'a':2}}}",
                "{'result':{'content':[NaN]}}",
                "{'method':'sampling/createMessage','params':{'tools':[{'name':'x'}]}}"
            })
    void otherMessagesAreLeftAlone(String message) throws Exception {
        assertThat(filter(message)).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {'result':{'tools':[{'name':'x','name':'a'}]}}          | repeated
            {'result':{'tools':[{'name':'x'}]},'result':{}}         | repeated
            {'result':{'tools':[{'name':'a','Name':'x'}]}}          | case
            {'Result':{'tools':[{'name':'x'}]}}                     | case
            {'result':{'toolſ':[{'name':'x'}]}}                     | case
            {'result':{'tools':{'0':{'name':'x'}}}}                 | not an array
            {'result':{'tools':[{'name':['x']}]}}                   | has no name
            {'result':{'tools':[[{'name':'x'}]]}}                   | has no name
            {'n':NaN,'result':{'tools':[{'name':'x'}]}}             | not valid JSON
            {'n':NaN,'result':{'t\\u006fols':[{'name':'x'}]}}       | not valid JSON
            {}{'result':{'tools':[{'name':'x'}]}}                   | second JSON value
            """)
    void aListThatClientsCouldReadDifferentlyIsRefused(String message, String why) {
        assertThatThrownBy(() -> filter(message)).hasMessageContaining(why);
    }

    @Test
    void aListInUtf16IsRefused() {
        assertThatThrownBy(() -> ListFilter.filter("{\"result\":{\"tools\":[]}}".getBytes(UTF_16LE), ALL_BUT_X))
                .isInstanceOf(UnfilterableException.class);
    }

    @Test
    void aDigestIsThatOfTheCanonicalForm() {
        String canonical = "{\"a\":[333333333.3333333,1e+30,4.5,0.002,0],\"name\":\"€/\\u000f\"}";

        assertThat(ToolDigest.of("{\"name\":\"\\u20ac\\/\\u000F\", \"a\":[333333333.33333329,1E30,4.50,2e-3,-0]}"))
                .isEqualTo("sha256:" + Hashing.sha256().hashString(canonical, UTF_8));
        assertThat(ToolDigest.of("{\"a\":\"\\ud800\"}")).isNotEqualTo(ToolDigest.of("{\"a\":\"?\"}"));
        assertThat(ToolDigest.of("{\"a\":1e999}")).isNotEqualTo(ToolDigest.of("{\"a\":2e999}"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"\n", "\r", "\r\n"})
    void eventsComeOutWholeAndAtOnceWhereverTheStreamIsCut(String lineBreak) {
        byte[] stream = "\ufeffdata: a\n: note\ndata\ndata:b\n\n: ping\nid: 1\ndata:  c\n\n"
                .replace("\n", lineBreak)
                .getBytes(UTF_8);
        for (int cut = 0; cut <= stream.length; cut++) {
            EventSplitter splitter = new EventSplitter();
            List<byte[]> pieces = new ArrayList<>();
            splitter.add(Arrays.copyOf(stream, cut), pieces::add);
            splitter.add(Arrays.copyOfRange(stream, cut, stream.length), pieces::add);

            assertThat(Bytes.concat(pieces.toArray(byte[][]::new))).isEqualTo(stream);
            assertThat(pieces.stream()
                            .map(piece -> new String(new ServerEvent(piece).data(), UTF_8))
                            .filter(data -> !data.isEmpty()))
                    .containsExactly("a\n\nb", " c");
        }
    }

    @Test
    void keptEntriesKeepTheirEscapes() throws Exception {
        String kept = "{'name':'a','d\\u0065scription':'\\u2028 \\u2029\\u0085\\u00E9\\/ , : \\\\','é':[{},[],'\\'']}";

        assertThat(filter(
                        "{ 'result' : {'tools': [ {'name':'x'} ,\r\n\t" + kept + " , {'name':'x'}, " + kept + " ] } }"))
                .isEqualTo("{'result':{'tools':[" + kept + "," + kept + "]}}");
    }

    @Test
    void onlyWhatIsDecodedOrComparedHasALimit() throws Exception {
        String longText = "d".repeat(2 << 20);
        String described = "{'result':{'tools':[{'name':'a','description':'" + longText + "'}]}}";
        String many = "{'result':{'tools':[" + "{'name':'x'},".repeat(200_000) + "{'name':'a'}]}}";
        String keys =
                IntStream.range(0, 100_000).mapToObj(key -> "'" + key + "':0,").collect(Collectors.joining());

        assertThat(filter(described)).isEqualTo(described);
        assertThat(filter(many)).isEqualTo("{'result':{'tools':[{'name':'a'}]}}");
        assertThatThrownBy(() -> filter("{'result':{'tools':[{" + keys + "'name':'a'}]}}"))
                .hasMessageContaining("100000 keys");
        assertThatThrownBy(() -> filter("{'result':{'tools':[{'name':'" + longText + "'}]}}"))
                .hasMessageContaining("characters");
    }

    @Test
    void aDigestDoesNotDependOnEscapesEvenWithNoCanonicalForm() {
        assertThat(ToolDigest.of(UTF_8.encode("{\"a\":\"\\u0062\\ud800\"}")))
                .isEqualTo(ToolDigest.of("{\"a\":\"b\\uD800\"}"));
    }
}
