package dev.toolgate.mcp;

import static dev.toolgate.mcp.Bodies.json;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.mcp.ArgumentSelection.Rule;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.core.io.NumberOutput;

class CallArgumentsTest {
    private static final ArgumentSelection SELECTION = new ArgumentSelection(List.of(
            new Rule(Set.of("read"), Set.of("path"), false), new Rule(Set.of("write"), Set.of("content"), false)));
    private static final String[] KEYS = {"path", "Path", "mode", "MODE", "x"};

    private final Random random = new Random(20260728);

    /** The reference has the name first and no rule of another tool, so nothing in it is read on a guess. */
    @Test
    void neitherKeyOrderNorAnotherToolsRuleChangesTheResult() {
        Set<String> outcomes = new HashSet<>();
        for (int i = 0; i < 3000; i++) {
            List<Rule> rules = some(() -> new Rule(
                    Set.copyOf(some(() -> pick("a", "b", "c"))),
                    Set.copyOf(some(() -> pick(KEYS))),
                    random.nextInt(5) == 0));
            String tool = pick("a", "b");
            String method = "'method':'" + pick("tools/call", "tools/call", "prompts/get") + "'";
            String name = "'name':'" + tool + "'";
            String arguments = "'arguments':" + (random.nextInt(10) == 0 ? value(1) : object(2));
            List<Rule> own = rules.stream()
                    .filter(rule -> method.contains("call")
                            && (rule.tools().isEmpty() || rule.tools().contains(tool)))
                    .toList();
            CallArguments expected =
                    read(new ArgumentSelection(own), "{" + method + ",'params':{" + name + "," + arguments + "}}");

            for (String params : List.of(name + "," + arguments, arguments + "," + name)) {
                for (String body : List.of(
                        "{" + method + ",'params':{" + params + "}}", "{'params':{" + params + "}," + method + "}")) {
                    assertThat(read(new ArgumentSelection(rules), body))
                            .as("%s by %s", body, rules)
                            .isEqualTo(expected);
                }
            }
            outcomes.add(
                    expected.ambiguity() != null
                            ? expected.ambiguity()
                            : "empty: " + expected.values().isEmpty());
        }
        assertThat(outcomes).hasSize(5);
    }

    @Test
    void sortedKeysTakeOnePass() {
        byte[] call = json(nameLast("{'content':'c','path':'/w'}", "read"));
        List<InputStream> streams = new ArrayList<>(List.of(new ByteArrayInputStream(call)));
        ParsedBody parsed = McpReader.read(
                Headers.of(), body(call.length, () -> streams.remove(0)), BodyLimits.DEFAULTS, SELECTION);

        assertThat(((ParsedBody.Message) parsed).arguments().values()).isEqualTo(Map.of("path", "/w"));
    }

    @Test
    void onlyTheCalledToolsRulesCountAgainstTheLimits() {
        for (String big :
                List.of("'" + "x".repeat(1 << 20) + "'", "[" + "0,".repeat(100_000) + "0]", "1".repeat(101))) {
            String arguments = "{'content':" + big + ",'path':'/w'}";
            assertThat(read(SELECTION, nameLast(arguments, "read")).values()).isEqualTo(Map.of("path", "/w"));
            assertThat(read(SELECTION, nameLast(arguments, "write")).ambiguity())
                    .containsPattern("over|longer");
        }
        String deep = "{'x':" + "[".repeat(900) + "]".repeat(900) + "}";
        assertThat(read(SELECTION, nameLast(deep, "read")).ambiguity()).contains("deeper");
        assertThat(read(SELECTION, nameLast(deep, "other")).ambiguity()).isNull();
    }

    @Test
    void whatAnEncoderWritesForADoubleIsReadBack() {
        random.longs(20_000)
                .mapToDouble(Double::longBitsToDouble)
                .filter(number -> Double.isFinite(number) && (Math.abs(number) < 0x1p53 || Math.abs(number) > 0x1p63))
                .forEach(number -> assertThat(JsonNumbers.parse(NumberOutput.toString(number, true))
                                .doubleValue())
                        .isEqualTo(number));
    }

    @Test
    void withoutAGuardNothingIsCheckedOrKept() {
        assertThat(read(null, nameLast("{'path':1,'path':2}", "read"))).isSameAs(CallArguments.NONE);
    }

    @Test
    void aStreamThatFailsAnywhereIsUnreadable() throws IOException {
        @SuppressWarnings("InputStreamSlowMultibyteRead") // It never gives a byte.
        InputStream failing = new InputStream() {
            @Override
            public int read() throws IOException {
                throw new IOException("cancelled");
            }

            @Override
            public void close() throws IOException {
                read();
            }
        };
        byte[] small = json(nameLast("{'path':'/w'}", "read"));
        byte[] large = json(nameLast("{'path':'" + "w".repeat(20_000) + "'}", "read"));
        for (byte[] sent : List.of(small, large, Bodies.gzip(large))) {
            Headers headers = Headers.of("content-encoding", sent[0] == '{' ? "identity" : "gzip");
            for (int cut = 0; cut < sent.length; cut += 1 + sent.length / 200) {
                int length = cut;
                Body body = body(
                        sent.length, () -> new SequenceInputStream(new ByteArrayInputStream(sent, 0, length), failing));
                assertThat(McpReader.read(headers, body, BodyLimits.DEFAULTS, SELECTION))
                        .isInstanceOf(ParsedBody.Unreadable.class);
            }
        }
    }

    private static Body body(long size, Supplier<InputStream> open) {
        return new Body() {
            @Override
            public long size() {
                return size;
            }

            @Override
            public InputStream open() {
                return open.get();
            }
        };
    }

    private static String nameLast(String arguments, String tool) {
        return "{'method':'tools/call','params':{'arguments':" + arguments + ",'name':'" + tool + "'}}";
    }

    private static CallArguments read(ArgumentSelection selection, String body) {
        return ((ParsedBody.Message) Bodies.read(selection, json(body))).arguments();
    }

    private String value(int depth) {
        return switch (depth == 0 ? 0 : random.nextInt(4)) {
            case 1 -> object(depth - 1);
            case 2 -> some(() -> value(depth - 1)).toString();
            default -> pick("1", "2.5", "null", "true", "'text'");
        };
    }

    private String object(int depth) {
        return some(() -> "'" + pick(KEYS) + "':" + value(depth)).stream().collect(Collectors.joining(",", "{", "}"));
    }

    private <T> List<T> some(Supplier<T> item) {
        return Stream.generate(item).limit(random.nextInt(4)).toList();
    }

    private String pick(String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
