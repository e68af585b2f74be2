package dev.toolgate.policy.input;

import dev.toolgate.dns.SearchList;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.mcp.BodyLimits;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The operator's choices that the policy format has no field for.
 *
 * @param allowUnknownCallers let through a source address that belongs to no Pod
 * @param inspectAll inspect TLS even where no rule names the host
 * @param denyUnreadable deny an unreadable body even where {@code defaultAction} is {@code allow}
 * @param assumedMcpVersion the version of a call that has no version header
 * @param sharedNamespaces those whose Secrets and ConfigMaps every profile may read
 * @param clusterDomain set if callers are captured on their node, where names mean what they mean inside a Pod
 * @param secretNamespaces the only ones whose Secrets and ConfigMaps are read at all; empty for no limit
 * @param systemNamespace that of upstream's control plane
 */
public record EngineOptions(
        boolean allowUnknownCallers,
        boolean inspectAll,
        boolean denyUnreadable,
        @Nullable String assumedMcpVersion,
        BodyLimits bodyLimits,
        Set<String> sharedNamespaces,
        @Nullable String clusterDomain,
        Set<String> secretNamespaces,
        String systemNamespace) {
    public static final String SYSTEM_NAMESPACE = "agentio-system";

    public static final EngineOptions DEFAULTS =
            new EngineOptions(false, false, false, null, BodyLimits.DEFAULTS, Set.of(), null, Set.of());

    public EngineOptions(
            boolean allowUnknownCallers,
            boolean inspectAll,
            boolean denyUnreadable,
            @Nullable String assumedMcpVersion,
            BodyLimits bodyLimits,
            Set<String> sharedNamespaces,
            @Nullable String clusterDomain,
            Set<String> secretNamespaces) {
        this(
                allowUnknownCallers,
                inspectAll,
                denyUnreadable,
                assumedMcpVersion,
                bodyLimits,
                sharedNamespaces,
                clusterDomain,
                secretNamespaces,
                SYSTEM_NAMESPACE);
    }

    public EngineOptions withSystemNamespace(String namespace) {
        return new EngineOptions(
                allowUnknownCallers,
                inspectAll,
                denyUnreadable,
                assumedMcpVersion,
                bodyLimits,
                sharedNamespaces,
                clusterDomain,
                secretNamespaces,
                namespace);
    }

    /** Null unless names are completed as the Pod itself would. */
    public @Nullable SearchList searchListOf(Pod pod) {
        return clusterDomain == null ? null : SearchList.ofPod(pod.namespace(), clusterDomain);
    }

    /** Whether the profile may read Secrets and ConfigMaps in that namespace. */
    public boolean mayRead(ObjectId profile, String namespace) {
        return readsSecretsIn(namespace)
                && (profile.kind().isGlobal()
                        || profile.namespace().equals(namespace)
                        || sharedNamespaces.contains(namespace));
    }

    /** Whether the gateway reads that namespace's Secrets and ConfigMaps for any profile. */
    public boolean readsSecretsIn(String namespace) {
        return secretNamespaces.isEmpty() || secretNamespaces.contains(namespace);
    }
}
