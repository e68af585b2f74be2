package dev.toolgate.credential;

import com.google.common.base.Preconditions;
import com.google.common.collect.ImmutableMap;
import dev.toolgate.net.OutboundHttp;
import dev.toolgate.policy.credential.ProviderQuery;
import dev.toolgate.policy.credential.Token;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.json.JsonMapper;

/** The credential provider's HTTP service.  */
public final class Provider {
    private static final Duration TIMEOUT = Duration.ofSeconds(10);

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
        String body = JsonMapper.shared().writeValueAsString(body(query));
        try {
            List<OutboundHttp.Header> headers = List.of(
                    new OutboundHttp.Header("content-type", "application/json"),
                    new OutboundHttp.Header("x-api-action-name", action(query.kind())),
                    new OutboundHttp.Header("authorization", "Bearer " + bearerToken()));
            return http.send(new OutboundHttp.Request("POST", url, headers, body, TIMEOUT))
                    .thenApply(outcome -> ProviderReply.read(query.kind(), outcome, Instant.now()));
        } catch (IOException e) {
            return CompletableFuture.completedFuture(
                    Lease.missing("the provider's token cannot be read from " + tokenFile));
        }
    }

    private String bearerToken() throws IOException {
        String token = Files.readString(tokenFile).strip();
        if (!Token.isVisibleAscii(token)) {
            throw new IOException(tokenFile + " must hold one bearer token, in visible ASCII");
        }
        return token;
    }

    private static String action(ProviderQuery.Kind kind) {
        return switch (kind) {
            case API_KEY, STS -> "GetResourceCredential";
            case OAUTH_SESSION -> "CreateOAuth2DeviceSession";
            case OAUTH_POLL -> "PollOAuth2DeviceSession";
            case OAUTH_REFRESH, OAUTH_BEARER -> "GetOAuth2DeviceAccessToken";
        };
    }

    private static Map<String, Object> body(ProviderQuery query) {
        ImmutableMap.Builder<String, Object> body = ImmutableMap.builder();
        body.put("resourceId", query.resourceId()).put("credentialProviderName", query.provider());
        switch (query.kind()) {
            case API_KEY -> body.put("credentialType", "apiKey").put("extraMetadata", query.fields());
            case STS -> body.put("credentialType", "stsToken").put("extraMetadata", query.fields());
            case OAUTH_SESSION ->
                body.putAll(query.fields())
                        .put("idempotencyKey", UUID.randomUUID().toString());
            case OAUTH_POLL, OAUTH_REFRESH, OAUTH_BEARER -> body.putAll(query.fields());
        }
        return body.buildOrThrow();
    }
}
