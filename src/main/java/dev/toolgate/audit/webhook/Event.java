package dev.toolgate.audit.webhook;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import dev.toolgate.expression.ExpressionException;
import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.Audit;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.decision.AuditTrigger;
import java.net.URI;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One call to a webhook, ready to send.
 *
 * @param key its {@code Idempotency-Key}
 * @param receiver the audit entry and the site it calls; each is delivered to apart from the others
 */
public record Event(String key, Instant time, String receiver, OutboundHttp.Request request) {
    private static final int MAX_HEADER = 4096;
    private static final Duration CHECKPOINT_TIMEOUT = Duration.ofSeconds(10);

    /** How the receiver of checkpoints starts. An audit entry's has a {@code #} before its first space. */
    private static final String CHECKPOINTS = "checkpoints ";

    static Event checkpoint(URI url, String json) {
        String key = UUID.nameUUIDFromBytes(json.getBytes(UTF_8)).toString();
        OutboundHttp.Request request = new OutboundHttp.Request(
                "POST",
                url,
                List.of(
                        new OutboundHttp.Header("content-type", "application/json"),
                        new OutboundHttp.Header("idempotency-key", key)),
                json + "\n",
                CHECKPOINT_TIMEOUT);
        return new Event(key, Instant.now(), CHECKPOINTS + request.site(), request);
    }

    boolean isCheckpoint() {
        return receiver.startsWith(CHECKPOINTS);
    }

    /** Null if the entry's {@code when} does not hold. */
    static @Nullable Event of(AuditTrigger trigger, String key, Instant time) throws ExpressionException {
        Audit audit = trigger.audit();
        Facts facts = trigger.facts();
        if (!audit.when().of(facts)) {
            return null;
        }
        List<OutboundHttp.Header> headers = new ArrayList<>();
        for (Audit.Header header : audit.headers()) {
            headers.add(new OutboundHttp.Header(
                    header.name(), headerValue(header.value().of(facts))));
        }
        if (audit.contentType() != null
                && headers.stream().noneMatch(header -> header.name().equals("content-type"))) {
            headers.add(new OutboundHttp.Header("content-type", audit.contentType()));
        }
        headers.add(new OutboundHttp.Header("idempotency-key", key));
        OutboundHttp.Request request = new OutboundHttp.Request(
                audit.method(), audit.url().of(facts), headers, audit.body().of(facts), audit.timeout());
        return new Event(key, time, entryOf(trigger) + " " + request.site(), request);
    }

    static String entryOf(AuditTrigger trigger) {
        return trigger.rule().profile() + "#" + trigger.audit().name();
    }

    /** It is mended rather than refused, or a sandbox could suppress its own event with a line break. */
    private static String headerValue(String text) {
        StringBuilder value = new StringBuilder();
        for (byte b : Ascii.truncate(text.strip(), MAX_HEADER, "").getBytes(UTF_8)) {
            value.append(
                    b >= ' ' && b <= '~'
                            ? String.valueOf((char) b)
                            : "%" + HexFormat.of().withUpperCase().toHexDigits(b));
        }
        return Ascii.truncate(value, MAX_HEADER, "...").strip();
    }
}
