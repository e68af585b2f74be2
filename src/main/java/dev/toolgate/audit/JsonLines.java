package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.EgressVerdict;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import java.io.ByteArrayOutputStream;
import java.math.BigDecimal;
import java.net.InetAddress;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonGenerator;
import tools.jackson.core.ObjectWriteContext;
import tools.jackson.core.SerializableString;
import tools.jackson.core.io.CharacterEscapes;
import tools.jackson.core.io.SerializedString;
import tools.jackson.core.json.JsonFactory;

/** The format of the decision log: one flat JSON object on each line. Its field names are public. */
final class JsonLines {
    private static final JsonFactory JSON = JsonFactory.builder()
            .rootValueSeparator("")
            .characterEscapes(new InvisibleEscapes())
            .build();

    private static final ThreadLocal<JsonLines> OF_THREAD = ThreadLocal.withInitial(JsonLines::new);

    private final ByteArrayOutputStream out = new ByteArrayOutputStream();
    private final JsonGenerator generator = JSON.createGenerator(ObjectWriteContext.empty(), out);
    private final Timestamps timestamps = new Timestamps();

    private JsonLines() {}

    static Draft draft(DecisionRecord record) {
        JsonLines encoder = OF_THREAD.get();
        encoder.out.reset();
        write(encoder.generator, LogEntry.of(record).record(), encoder.timestamps);
        encoder.generator.flush();
        return new Draft(record, encoder.out.toByteArray());
    }

    /** A line without its status and duration. Most calls end as they were sent, so the rest is encoded only once. */
    static final class Draft {
        private final DecisionRecord of;
        private final byte[] object;

        private Draft(DecisionRecord of, byte[] object) {
            this.of = of;
            this.object = object;
        }

        boolean fits(DecisionRecord other) {
            return of.equals(new DecisionRecord(
                    other.id(),
                    other.time(),
                    other.kind(),
                    other.source(),
                    other.namespace(),
                    other.pod(),
                    other.destination(),
                    other.address(),
                    other.scheme(),
                    other.method(),
                    other.path(),
                    other.reach(),
                    other.decision(),
                    of.status(),
                    of.duration()));
        }

        byte[] line(DecisionRecord record) {
            BigDecimal millis = BigDecimal.valueOf(TimeUnit.MICROSECONDS.convert(record.duration()), 3);
            byte[] end = (",\"status\":" + record.status() + ",\"durationMs\":" + millis + "}\n").getBytes(UTF_8);
            int brace = object.length - 1;
            byte[] line = Arrays.copyOf(object, brace + end.length);
            System.arraycopy(end, 0, line, brace, end.length);
            return line;
        }
    }

    private static void write(JsonGenerator json, DecisionRecord record, Timestamps times) {
        json.writeStartObject();
        json.writeStringProperty("id", record.id());
        json.writeStringProperty("time", times.format(record.time()));
        json.writeStringProperty("kind", record.kind().code());
        json.writeStringProperty("source", Addresses.text(record.source()));
        text(json, "namespace", record.namespace());
        text(json, "pod", record.pod());
        text(json, "scheme", record.scheme());
        Authority destination = record.destination();
        if (destination != null) {
            json.writeStringProperty("host", destination.host().text());
            json.writeNumberProperty("port", destination.port());
        }
        InetAddress address = record.address();
        if (address != null) {
            json.writeStringProperty("address", Addresses.text(address));
        }
        text(json, "method", record.method());
        text(json, "path", record.path());
        write(json, record.reach());
        write(json, record.decision());
        json.writeEndObject();
    }

    private static void write(JsonGenerator json, @Nullable EgressVerdict reach) {
        if (reach != null) {
            json.writeStringProperty("reach", reach.reason().code());
            if (reach.rule() != null) {
                text(json, "trafficPolicy", reach.rule().profile());
                text(json, "trafficRule", reach.rule().rule());
            }
        }
    }

    private static void write(JsonGenerator json, Decision decision) {
        McpCall call = decision.mcp();
        if (call != null) {
            text(json, "mcpMethod", call.method());
            text(json, "tool", call.tool());
        }
        json.writeStringProperty("result", decision.result().code());
        json.writeStringProperty("reason", decision.reason().code());
        text(json, "detail", decision.detail());
        RuleRef rule = decision.rule();
        if (rule != null) {
            text(json, "profile", rule.profile());
            text(json, "rule", rule.rule());
        }
        Decision.WouldDeny observed = decision.wouldDeny();
        if (observed != null) {
            json.writeStringProperty("wouldDeny", observed.reason().code());
            text(
                    json,
                    "wouldDenyProfile",
                    observed.rule() == null ? null : observed.rule().profile());
            text(
                    json,
                    "wouldDenyRule",
                    observed.rule() == null ? null : observed.rule().rule());
        }
    }

    /** For text that a caller or a manifest may have chosen. */
    private static void text(JsonGenerator json, String name, @Nullable String value) {
        if (value != null) {
            // A trip through UTF-8 turns a lone surrogate, which strict parsers refuse even escaped, into "?".
            json.writeStringProperty(name, hasSurrogate(value) ? new String(value.getBytes(UTF_8), UTF_8) : value);
        }
    }

    private static boolean hasSurrogate(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i))) {
                return true;
            }
        }
        return false;
    }

    /** Formatting a time costs as much as the rest of its line, and under load many lines share a millisecond. */
    private static final class Timestamps {
        private static final DateTimeFormatter FORMAT =
                new DateTimeFormatterBuilder().appendInstant(3).toFormatter(Locale.ROOT);

        private long millis = Long.MIN_VALUE;
        private String text = "";

        String format(Instant time) {
            if (time.toEpochMilli() != millis) {
                millis = time.toEpochMilli();
                text = FORMAT.format(time);
            }
            return text;
        }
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
