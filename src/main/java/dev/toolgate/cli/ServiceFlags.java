package dev.toolgate.cli;

import com.google.common.base.Preconditions;
import com.google.common.io.Closer;
import dev.toolgate.audit.webhook.EventStore;
import dev.toolgate.audit.webhook.Webhooks;
import dev.toolgate.cli.Converters.Size;
import dev.toolgate.credential.Credentials;
import dev.toolgate.credential.Provider;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.outbound.Outbound;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags for what the gateway itself calls: the credential provider and audit webhooks. */
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class ServiceFlags {
    /** What a gateway needs besides its policy. */
    record Services(Credentials credentials, Webhooks webhooks, Outbound outbound) {
        void prepareFor(Snapshot snapshot) {
            if (snapshot.audits()) {
                webhooks.expect();
            }
        }
    }

    @Option(
            names = "--credential-provider",
            paramLabel = "URL",
            description = "The service that a credentialProvider is fetched from.")
    @Nullable
    URI provider;

    @Option(
            names = "--credential-provider-token-file",
            paramLabel = "FILE",
            description = "Holds the gateway's bearer token for that service.")
    @Nullable
    Path providerToken;

    @Option(
            names = "--audit-store-size",
            paramLabel = "SIZE",
            defaultValue = "1GiB",
            description = "The most that undelivered audit events take. Default: ${DEFAULT-VALUE}")
    Size auditStoreSize;

    /** With no {@code state}, audit events are kept in memory. */
    Services start(GatewaySettings settings, BlockedAddresses guard, @Nullable Path state, Closer parts)
            throws IOException {
        Preconditions.checkArgument(
                (provider == null) == (providerToken == null),
                "--credential-provider and --credential-provider-token-file go together");
        Outbound outbound = parts.register(new Outbound(settings));
        return new Services(
                new Credentials(
                        provider == null || providerToken == null
                                ? null
                                : new Provider(provider, providerToken, outbound.unguarded())),
                parts.register(new Webhooks(
                        state == null ? null : state.resolve(EventStore.FILE_NAME),
                        auditStoreSize.bytes(),
                        outbound.behind(guard))),
                outbound);
    }
}
