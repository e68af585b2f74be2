package dev.toolgate.credential;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Longs;
import dev.toolgate.credential.Provider.Lease;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.credential.ProviderQuery.Kind;
import dev.toolgate.policy.credential.Token;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Reads what the credential provider answers. No message here quotes it, since it may hold a key. */
final class ProviderReply {
    private static final Duration USUAL_LIFETIME = Duration.ofMinutes(15);
    private static final Duration STS_MARGIN = Duration.ofMinutes(5);
    private static final long LONGEST_LIFETIME_SECONDS = Duration.ofDays(365).toSeconds();
    private static final Set<String> WAITING = Set.of("authorization_pending", "slow_down");

    private final JsonNode json;

    private ProviderReply(JsonNode json) {
        this.json = json;
    }

    static Lease read(Kind asked, OutboundHttp.Outcome outcome, Instant now) {
        Lease failed = Lease.missing("the credential provider failed: " + outcome);
        if (!(outcome instanceof OutboundHttp.Reply http)) {
            return failed;
        }
        ProviderReply reply;
        try {
            reply = new ProviderReply(JsonMapper.shared().readTree(http.body()));
        } catch (JacksonException e) {
            return http.status() == 200 ? Lease.missing("the credential provider's reply is not JSON") : failed;
        }
        if (asked != Kind.API_KEY
                && asked != Kind.STS
                && reply.json.path("outcome").hasNonNull("oauth2Error")) {
            return reply.refusal(asked);
        }
        if (http.status() != 200) {
            return failed;
        }
        return switch (asked) {
            case API_KEY -> reply.apiKey();
            case STS -> reply.sts(now);
            case OAUTH_SESSION -> reply.session();
            case OAUTH_POLL, OAUTH_REFRESH, OAUTH_BEARER -> reply.accessToken(asked);
        };
    }

    private Lease apiKey() {
        String key = text("/apiKey").strip();
        return key.isEmpty()
                ? lacks("apiKey")
                : lease(
                        new Token.Value(key),
                        json.path("cacheExpiresInSeconds").longValueOpt().orElse(USUAL_LIFETIME.toSeconds()));
    }

    private Lease sts(Instant now) {
        Token keys = Token.Sts.of(key -> text("/stsToken/" + key).strip());
        if (keys instanceof Token.Missing missing) {
            return lacks("good stsToken: " + missing.why());
        }
        try {
            Instant expiration =
                    OffsetDateTime.parse(text("/stsToken/expiration")).toInstant();
            return lease(
                    keys,
                    capped(
                            Duration.between(now, expiration).minus(STS_MARGIN).toSeconds(),
                            number("cacheExpiresInSeconds")));
        } catch (DateTimeParseException e) {
            return lease(keys, 0); // nothing says how long they last
        }
    }

    private Lease session() {
        boolean pending = text("/status").equals("InProgress")
                && is("/authorizationRequired", true)
                && !text("/verificationUri").isEmpty();
        boolean authorized = text("/status").equals("Authorized") && is("/authorizationRequired", false);
        long seconds = number("authorizationExpiresInSeconds");
        if (!(pending || authorized)
                || text("/deviceSessionId").isEmpty()
                || text("/userCode").isEmpty()
                || seconds <= 0) {
            return lacks("whole device session");
        }
        Map<String, Object> fields = new LinkedHashMap<>(ImmutableMap.of(
                "device_code",
                text("/deviceSessionId"),
                "user_code",
                text("/userCode"),
                "verification_uri",
                text("/verificationUri"),
                "expires_in",
                seconds));
        if (!text("/verificationUriComplete").isEmpty()) {
            fields.put("verification_uri_complete", text("/verificationUriComplete"));
        }
        if (number("pollIntervalSeconds") > 0) {
            fields.put("interval", number("pollIntervalSeconds"));
        }
        return lease(new Token.Session(fields), 0);
    }

    private Lease accessToken(Kind asked) {
        String good = asked == Kind.OAUTH_POLL ? "Authorized" : "Ready";
        String token = text("/accessToken");
        long seconds = number("accessTokenExpiresInSeconds");
        if (!text("/status").equals(good)
                || !Token.isVisibleAscii(token)
                || !Ascii.equalsIgnoreCase(text("/tokenType"), "Bearer")
                || seconds < 0) {
            return lacks("Bearer accessToken with the status " + good);
        }
        if (asked == Kind.OAUTH_BEARER) {
            return lease(new Token.Value(token), capped(number("cacheExpiresInSeconds"), seconds));
        }
        // The token stops here, so no reply to the sandbox can hold it.
        Map<String, Object> fields = new LinkedHashMap<>();
        if (seconds > 0) {
            fields.put("expires_in", seconds);
        }
        if (json.path("scope").isString()) {
            fields.put("scope", text("/scope"));
        }
        return lease(new Token.Granted(fields), 0);
    }

    private Lease refusal(Kind asked) {
        String code = text("/outcome/oauth2Error/errorCode");
        int status = json.at("/outcome/oauth2Error/httpStatus").intValueOpt().orElse(0);
        boolean whole = !code.isEmpty()
                && json.at("/outcome/retryable").isBoolean()
                && json.at("/outcome/requiresNewAuthorization").isBoolean();
        // Some services tell a polling client to wait with a 200.
        boolean fitting = WAITING.contains(code)
                ? asked == Kind.OAUTH_POLL && (status == 200 || isError(status))
                : isError(status);
        if (!whole || !fitting) {
            return lacks("whole outcome that fits the question");
        }
        return lease(
                new Token.Refused(
                        text("/status"),
                        status,
                        code,
                        text("/outcome/oauth2Error/errorDescription"),
                        is("/outcome/retryable", true),
                        is("/outcome/requiresNewAuthorization", true),
                        number("retryAfterSeconds")),
                0);
    }

    private static boolean isError(int status) {
        return status >= 400 && status <= 599;
    }

    /** A cap that is not positive is none. */
    private static long capped(long seconds, long cap) {
        return cap > 0 ? Math.min(seconds, cap) : seconds;
    }

    private static Lease lease(Token token, long seconds) {
        return new Lease(token, Duration.ofSeconds(Longs.constrainToRange(seconds, 0, LONGEST_LIFETIME_SECONDS)));
    }

    private static Lease lacks(String what) {
        return Lease.missing("the credential provider's reply has no " + what);
    }

    private String text(String pointer) {
        return json.at(pointer).stringValueOpt().orElse("");
    }

    private long number(String name) {
        return json.path(name).longValueOpt().orElse(0);
    }

    private boolean is(String pointer, boolean value) {
        return json.at(pointer).isBoolean() && json.at(pointer).booleanValue() == value;
    }
}
