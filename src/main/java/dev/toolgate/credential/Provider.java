package dev.toolgate.credential;

import com.google.common.base.CharMatcher;
import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import com.google.common.primitives.Longs;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The credential provider's HTTP service. No message here quotes its reply, which may hold a key. */
public final class Provider {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);
    private static final Duration USUAL_LIFETIME = Duration.ofMinutes(15);
    private static final long LONGEST_LIFETIME_SECONDS = Duration.ofDays(365).toSeconds();

    /** A token, and how long it may be used again. */
    record Lease(Token token, Duration lifetime) {
        static Lease missing(String why) {
            return new Lease(new Token.Missing(why), Duration.ZERO);
        }
    }

    private final URI url;
    private final Path tokenFile;
    private final OutboundHttp http;

    public Provider(URI url, Path tokenFile, OutboundHttp http) throws IOException {
        Preconditions.checkArgument(
                ("http".equals(url.getScheme()) || "https".equals(url.getScheme())) && url.getRawAuthority() != null,
                "the credential provider must be an http:// or https:// URL");
        this.url = url;
        this.tokenFile = tokenFile;
        this.http = http;
        bearerToken();
    }

    /** Blocks only to read the token file, which is read each time because Kubernetes rotates it. */
    CompletableFuture<Lease> fetch(ProviderQuery query) {
        String body = JsonMapper.shared()
                .writeValueAsString(ImmutableMap.of(
                        "resourceId", query.resourceId(),
                        "credentialProviderName", query.provider(),
                        "credentialType", "apiKey",
                        "extraMetadata", query.metadata()));
        try {
            List<OutboundHttp.Header> headers = List.of(
                    new OutboundHttp.Header("content-type", "application/json"),
                    new OutboundHttp.Header("x-api-action-name", "GetResourceCredential"),
                    new OutboundHttp.Header("authorization", "Bearer " + bearerToken()));
            return http.send(new OutboundHttp.Request("POST", url, headers, body, TIMEOUT))
                    .thenApply(Provider::read);
        } catch (IOException e) {
            return CompletableFuture.completedFuture(
                    Lease.missing("the provider's token cannot be read from " + tokenFile));
        }
    }

    private String bearerToken() throws IOException {
        String token = Files.readString(tokenFile).strip();
        if (token.isEmpty() || !CharMatcher.inRange('!', '~').matchesAllOf(token)) {
            throw new IOException(tokenFile + " must hold one bearer token, in visible ASCII");
        }
        return token;
    }

    private static Lease read(OutboundHttp.Outcome outcome) {
        if (!(outcome instanceof OutboundHttp.Reply reply) || reply.status() != 200) {
            return Lease.missing("the credential provider failed: " + outcome);
        }
        try {
            JsonNode json = JsonMapper.shared().readTree(reply.body());
            JsonNode key = json.path("apiKey");
            if (!key.isString() || key.asString().isBlank()) {
                return Lease.missing("the credential provider's reply has no apiKey");
            }
            long seconds = json.path("cacheExpiresInSeconds").longValueOpt().orElse(USUAL_LIFETIME.toSeconds());
            return new Lease(
                    new Token.Value(key.asString().strip()),
                    Duration.ofSeconds(Longs.constrainToRange(seconds, 0, LONGEST_LIFETIME_SECONDS)));
        } catch (JacksonException e) {
            return Lease.missing("the credential provider's reply is not JSON");
        }
    }
}
