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
import java.net.InetAddress;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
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
    private static final ThreadLocal<JsonLines> OF_THREAD = ThreadLocal.withInitial(JsonLines::new);

    private final StringBuilder json = new StringBuilder();
    private final Timestamps timestamps = new Timestamps();

    private JsonLines() {}

    static Draft draft(DecisionRecord record) {
        JsonLines encoder = OF_THREAD.get();
        encoder.json.setLength(0);
        encoder.write(LogEntry.of(record).record());
        return new Draft(record, encoder.json.toString().getBytes(UTF_8));
    }

    /** A line without its status and duration. Most calls end as they were sent, so the rest is encoded only once. */
    static final class Draft {
        private final DecisionRecord of;
        private final byte[] start;

        private Draft(DecisionRecord of, byte[] start) {
            this.of = of;
            this.start = start;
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
                    of.duration(),
                    other.labels(),
                    other.policyVersion()));
        }

        byte[] line(DecisionRecord record) {
            long micros = record.duration().toNanos() / 1000;
            StringBuilder end = OF_THREAD.get().json;
            end.setLength(0);
            end.append(",\"status\":")
                    .append(record.status())
                    .append(",\"durationMs\":")
                    .append(micros / 1000)
                    .append('.');
            end.append(micros / 100 % 10)
                    .append(micros / 10 % 10)
                    .append(micros % 10)
                    .append("}\n");
            byte[] line = Arrays.copyOf(start, start.length + end.length());
            for (int i = 0; i < end.length(); i++) {
                line[start.length + i] = (byte) end.charAt(i);
            }
            return line;
        }
    }

    private void write(DecisionRecord record) {
        text("id", record.id());
        text("time", timestamps.format(record.time()));
        text("kind", record.kind().code());
        text("source", Addresses.text(record.source()));
        text("namespace", record.namespace());
        text("pod", record.pod());
        if (record.labels() != null) {
            json.append(new TreeMap<>(record.labels())
                    .entrySet().stream()
                            .map(label -> quoted(label.getKey()) + ":" + quoted(label.getValue()))
                            .collect(Collectors.joining(",", ",\"labels\":{", "}")));
        }
        text("scheme", record.scheme());
        Authority destination = record.destination();
        if (destination != null) {
            text("host", destination.host().text());
            json.append(",\"port\":").append(destination.port());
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

    /** Lines are made on the event loops, and nearly all text is plain, so only the rest pays for a generator. */
    private void text(String name, @Nullable String value) {
        if (value == null) {
            return;
        }
        json.append(json.isEmpty() ? "{\"" : ",\"").append(name);
        if (isPlain(value)) {
            json.append("\":\"").append(value).append('"');
        } else {
            json.append("\":").append(quoted(value));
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

    private static String quoted(String text) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        try (JsonGenerator generator = JSON.createGenerator(ObjectWriteContext.empty(), out)) {
            // A trip through UTF-8 turns a lone surrogate, which strict parsers refuse even escaped, into "?".
            generator.writeString(new String(text.getBytes(UTF_8), UTF_8));
        }
        return out.toString(UTF_8);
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
