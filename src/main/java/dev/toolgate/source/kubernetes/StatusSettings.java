package dev.toolgate.source.kubernetes;

import org.jspecify.annotations.Nullable;

/**
 * What a replica needs in order to write the status.
 *
 * @param leaseNamespace holds the Leases and the last good versions; null for the gateway's own
 * @param hasProvider whether a {@code credentialProvider} can be used, because the gateway has a provider configured
 * @param enforcesPackets whether a TrafficPolicy's {@code ingress}, UDP, ICMP and SCTP are enforced too
 * @param exactState whether all of a Pod's calls meet the same limits, pins and marks, however many gateways there are
 */
public record StatusSettings(
        @Nullable String leaseNamespace, boolean hasProvider, boolean enforcesPackets, boolean exactState) {}
