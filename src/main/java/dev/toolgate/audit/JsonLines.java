package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.ByteText;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import java.io.ByteArrayOutputStream;
import java.net.InetAddress;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HexFormat;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.CharacterEscapes;
import tools.jackson.core.io.SerializedString;
import tools.jackson.core.json.JsonFactory;

/** The format of the decision log: one JSON object on each line. Its field names are public. */
final class JsonLines {
    private static final JsonFactory JSON =
            JsonFactory.builder().characterEscapes(new InvisibleEscapes()).build();
    private static final DateTimeFormatter SECONDS =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final ThreadLocal<JsonLines> OF_THREAD = ThreadLocal.withInitial(JsonLines::new);

    private static final int MAX_MIDDLES = 128;

    private final ByteText json = new ByteText();
    /** A caller makes the same few calls again and again. Their lines are alike between the time and the status. */
    private final Map<DecisionRecord, byte[]> middles = new HashMap<>();

    // Formatting a time costs as much as the rest of its line, so it is done once a second.
    private long second = Long.MIN_VALUE;
    private String secondText = "";

    private JsonLines() {}

    /** A record's line, with its line end. */
    static Encoded encode(DecisionRecord record) {
        JsonLines encoder = OF_THREAD.get();
        encoder.json.clear();
        encoder.quote("{\"id\":", record.id());
        encoder.write(record.time());
        encoder.writeMiddle(middleOf(LogEntry.of(record).record()));
        return encoder.finish(record);
    }

    /** Most calls end as they were sent, so all but the status and the duration is encoded only once. */
    static final class Encoded {
        private final DecisionRecord of;
        private final byte[] line;
        private final int beforeStatus;

        private Encoded(DecisionRecord of, byte[] line, int beforeStatus) {
            this.of = of;
            this.line = line;
            this.beforeStatus = beforeStatus;
        }

        byte[] line() {
            return line;
        }

        /** The line of a later record of the same call. */
        Encoded followedBy(DecisionRecord later) {
            if (!of.id().equals(later.id())
                    || !of.time().equals(later.time())
                    || !middleOf(of).equals(middleOf(later))) {
                return encode(later);
            }
            JsonLines encoder = OF_THREAD.get();
            encoder.json.clear().add(line, 0, beforeStatus);
            return encoder.finish(later);
        }
    }

    /** The record with its id, time, status and duration blanked. */
    private static DecisionRecord middleOf(DecisionRecord record) {
        return new DecisionRecord(
                "",
                Instant.EPOCH,
                record.kind(),
                record.source(),
                record.namespace(),
                record.pod(),
                record.destination(),
                record.address(),
                record.scheme(),
                record.method(),
                record.path(),
                record.reach(),
                record.decision(),
                0,
                Duration.ZERO,
                record.labels(),
                record.policyVersion());
    }

    private void writeMiddle(DecisionRecord middle) {
        byte[] known = middles.get(middle);
        if (known != null) {
            json.add(known, 0, known.length);
            return;
        }
        int start = json.length();
        write(middle);
        if (middles.size() == MAX_MIDDLES) {
            middles.clear();
        }
        middles.put(middle, Arrays.copyOfRange(json.array(), start, json.length()));
    }

    private Encoded finish(DecisionRecord record) {
        int beforeStatus = json.length();
        long micros = record.duration().toNanos() / 1000;
        json.add(",\"status\":").add(Integer.toString(record.status()));
        json.add(",\"durationMs\":").add(Long.toString(micros / 1000));
        writeFraction((int) (micros % 1000));
        json.add('}').add('\n');
        return new Encoded(record, Arrays.copyOf(json.array(), json.length()), beforeStatus);
    }

    private void writeFraction(int thousandths) {
        json.add('.')
                .add((char) ('0' + thousandths / 100))
                .add((char) ('0' + thousandths / 10 % 10))
                .add((char) ('0' + thousandths % 10));
    }

    private void write(Instant time) {
        if (time.getEpochSecond() != second) {
            second = time.getEpochSecond();
            secondText = SECONDS.format(time);
        }
        json.add(",\"time\":\"").add(secondText);
        writeFraction(time.getNano() / 1_000_000);
        json.add("Z\"");
    }

    private void write(DecisionRecord record) {
        text("kind", record.kind().code());
        text("source", Addresses.text(record.source()));
        text("namespace", record.namespace());
        text("pod", record.pod());
        if (record.labels() != null) {
            String before = "{";
            json.add(",\"labels\":");
            for (Map.Entry<String, String> label : new TreeMap<>(record.labels()).entrySet()) {
                quote(before, label.getKey());
                quote(":", label.getValue());
                before = ",";
            }
            json.add(record.labels().isEmpty() ? "{}" : "}");
        }
        text("scheme", record.scheme());
        Authority destination = record.destination();
        if (destination != null) {
            text("host", destination.host().text());
            json.add(",\"port\":").add(Integer.toString(destination.port()));
        }
        InetAddress address = record.address();
        if (address != null) {
            text("address", Addresses.text(address));
        }
        text("method", record.method());
        text("path", record.path());
        write(record.reach());
        write(record.decision());
        text("policyVersion", record.policyVersion());
    }

    private void write(@Nullable EgressVerdict reach) {
        if (reach != null) {
            text("reach", reach.reason().code());
            if (reach.rule() != null) {
                text("trafficPolicy", reach.rule().profile());
                text("trafficRule", reach.rule().rule());
            }
        }
    }

    private void write(Decision decision) {
        McpCall call = decision.mcp();
        if (call != null) {
            text("mcpMethod", call.method());
            text("tool", call.tool());
        }
        text("result", decision.result().code());
        text("reason", decision.reason().code());
        text("detail", decision.detail());
        RuleRef rule = decision.rule();
        if (rule != null) {
            text("profile", rule.profile());
            text("rule", rule.rule());
        }
        Decision.Approval approval = decision.approval();
        if (approval != null) {
            text("approval", approval.id());
            text("decidedBy", approval.by());
        }
        Decision.WouldDeny observed = decision.wouldDeny();
        if (observed != null) {
            text("wouldDeny", observed.reason().code());
            text(
                    "wouldDenyProfile",
                    observed.rule() == null ? null : observed.rule().profile());
            text(
                    "wouldDenyRule",
                    observed.rule() == null ? null : observed.rule().rule());
        }
    }

    private void text(String name, @Nullable String value) {
        if (value != null) {
            json.add(',').add('"').add(name);
            quote("\":", value);
        }
    }

    /** Lines are made on the event loops, and nearly all text is plain, so only the rest pays for a generator. */
    private void quote(String before, String value) {
        json.add(before);
        if (isPlain(value)) {
            json.add('"').add(value).add('"');
        } else {
            byte[] quoted = quoted(value);
            json.add(quoted, 0, quoted.length);
        }
    }

    private static boolean isPlain(String text) {
        for (int i = 0; i < text.length(); i++) {
            char c = text.charAt(i);
            if (c < ' ' || c > '~' || c == '"' || c == '\\') {
                return false;
            }
        }
        return true;
    }

    private static byte[] quoted(String text) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (JsonGenerator generator = JSON.createGenerator(ObjectWriteContext.empty(), out)) {
            // A trip through UTF-8 turns a lone surrogate, which strict parsers refuse even escaped, into "?".
            generator.writeString(new String(text.getBytes(UTF_8), UTF_8));
        }
        return out.toByteArray();
    }

    /** Keeps text in any script readable, but escapes what a terminal would obey or hide. */
    private static final class InvisibleEscapes extends CharacterEscapes {
        private static final int DELETE = 0x7f;

        private final int[] ascii = standardAsciiEscapesForJSON();

        InvisibleEscapes() {
            ascii[DELETE] = ESCAPE_STANDARD;
        }

        @Override
        public int[] getEscapeCodesForAscii() {
            return ascii;
        }

        @Override
        public @Nullable SerializableString getEscapeSequence(int unit) {
            return Text.isInvisible(unit)
                    ? new SerializedString("\\u" + HexFormat.of().toHexDigits((char) unit))
                    : null;
        }
    }
}
