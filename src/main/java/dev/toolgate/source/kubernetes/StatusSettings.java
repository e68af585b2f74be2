package dev.toolgate.source.kubernetes;

import org.jspecify.annotations.Nullable;

/**
 * What a replica needs in order to write the status.
 *
 * @param leaseNamespace null for the gateway's own
 * @param hasProvider whether a {@code credentialProvider} can be used, because the gateway has a provider configured
 */
public record StatusSettings(@Nullable String leaseNamespace, boolean hasProvider) {}
