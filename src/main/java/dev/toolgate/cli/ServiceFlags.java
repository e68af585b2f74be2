package dev.toolgate.cli;

import com.google.common.base.Preconditions;
import com.google.common.io.Closer;
import dev.toolgate.audit.chain.CheckpointListener;
import dev.toolgate.audit.chain.Signer;
import dev.toolgate.audit.webhook.EventStore;
import dev.toolgate.audit.webhook.Webhooks;
import dev.toolgate.callout.CalloutProvider;
import dev.toolgate.callout.Callouts;
import dev.toolgate.cli.Converters.Size;
import dev.toolgate.credential.Credentials;
import dev.toolgate.credential.Provider;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.proxy.outbound.Outbound;
import dev.toolgate.telemetry.Telemetry;
import dev.toolgate.tls.OriginContexts;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags for what the gateway itself calls: the credential provider, callouts and audit webhooks. */
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class ServiceFlags {
    /** What a gateway needs besides its policy. */
    record Services(Credentials credentials, Callouts callouts, Webhooks webhooks, Outbound outbound) {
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
            names = "--callout",
            paramLabel = "NAME=URL",
            description = "A provider that an httpCallout can name. Repeatable.")
    List<String> callouts = new ArrayList<>();

    @Option(
            names = "--callout-file",
            paramLabel = "FILE",
            description = "More providers, or their timeouts, protocols and TLS, in YAML.")
    @Nullable
    Path calloutFile;

    @Option(
            names = "--audit-store-size",
            paramLabel = "SIZE",
            defaultValue = "1GiB",
            description = "The most that undelivered audit events take. Default: ${DEFAULT-VALUE}")
    Size auditStoreSize;

    @Option(
            names = "--checkpoint-webhook",
            paramLabel = "URL",
            description =
                    "Gets each signed checkpoint of the decision log as a POST, at most about one a second. Keep them for verify --checkpoint. Needs --state.")
    @Nullable
    URI checkpointWebhook;

    /** What signs the decision log, and passes its checkpoints on. */
    Signer signer(Path state, Supplier<Snapshot> policy, Services services, @Nullable Telemetry telemetry) {
        URI url = checkpointWebhook;
        List<CheckpointListener> listeners = new ArrayList<>();
        if (url != null) {
            listeners.add((event, json) -> services.webhooks().postCheckpoint(url, json));
        }
        if (telemetry != null) {
            listeners.add((event, json) -> telemetry.event("toolgate.log." + event, json));
        }
        return new Signer(state, () -> policy.get().policyVersion(), listeners);
    }

    /** With no {@code state}, audit events are kept in memory. */
    Services start(Supplier<GatewaySettings> settings, BlockedAddresses guard, @Nullable Path state, Closer parts)
            throws IOException {
        Preconditions.checkArgument(
                (provider == null) == (providerToken == null),
                "--credential-provider and --credential-provider-token-file go together");
        if (checkpointWebhook != null) {
            Preconditions.checkArgument(
                    state != null, "--checkpoint-webhook needs --state, without which there is no log");
            Preconditions.checkArgument(
                    List.of("http", "https").contains(String.valueOf(checkpointWebhook.getScheme()))
                            && checkpointWebhook.getHost() != null,
                    "--checkpoint-webhook must be an http:// or https:// URL");
        }
        Outbound outbound = parts.register(new Outbound(settings));
        return new Services(
                new Credentials(
                        provider == null || providerToken == null
                                ? null
                                : new Provider(provider, providerToken, outbound.unguarded())),
                callouts(settings, outbound),
                parts.register(new Webhooks(
                        state == null ? null : state.resolve(EventStore.FILE_NAME),
                        auditStoreSize.bytes(),
                        outbound.behind(guard),
                        outbound.unguarded())),
                outbound);
    }

    private Callouts callouts(Supplier<GatewaySettings> settings, Outbound outbound) throws IOException {
        List<Callouts.Client> clients = new ArrayList<>();
        for (CalloutProvider named : CalloutProvider.of(callouts, calloutFile)) {
            // Otherwise a slow provider would end in a 504, whatever its failStrategy.
            Preconditions.checkArgument(
                    named.timeout().compareTo(settings.get().waitLimits().forOthers()) < 0,
                    "the timeout of the callout provider %s must be less than --decision-timeout",
                    named.name());
            OriginContexts tls = settings.get().originTls().forService(named.ca(), named.certificate(), named.key());
            clients.add(new Callouts.Client(named, outbound.unguarded(tls, named.http2(), Callouts.MAX_REPLY)));
        }
        return new Callouts(clients);
    }

    /** The files that would let a sandbox pose as the gateway to a callout's provider. */
    List<Path> calloutSecrets() throws IOException {
        return Stream.concat(
                        Stream.ofNullable(calloutFile),
                        CalloutProvider.of(callouts, calloutFile).stream()
                                .flatMap(named -> Stream.ofNullable(named.key())))
                .toList();
    }
}
