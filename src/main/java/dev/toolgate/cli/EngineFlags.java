package dev.toolgate.cli;

import dev.toolgate.cli.Converters.Size;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.mcp.BodyLimits;
import dev.toolgate.mcp.McpVersions;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Cidr;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import java.net.Inet4Address;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The flags that change what is decided. */
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class EngineFlags {
    enum Inspect {
        MATCHED,
        ALL
    }

    @Option(
            names = "--policy",
            paramLabel = "PATH",
            defaultValue = "policy",
            description = "A file or folder of manifests, watched for changes. Repeatable. Default: ./policy")
    List<Path> policy;

    @Option(
            names = "--allow-destination",
            paramLabel = "CIDR",
            description = "Lets callers reach these loopback, link-local or metadata addresses. Repeatable.")
    List<Cidr> allowedDestinations = new ArrayList<>();

    @Option(
            names = "--inspect",
            paramLabel = "matched|all",
            description =
                    "Which TLS is inspected: what a rule could match, or all of it. Default: matched, but all for run")
    @Nullable
    Inspect inspect;

    @Option(
            names = "--deny-unreadable",
            description = "Denies a body that a tool policy cannot read, even where defaultAction is allow.")
    boolean denyUnreadable;

    @Option(
            names = "--assume-mcp-version",
            paramLabel = "VERSION",
            description = "Judges a call with no MCP-Protocol-Version header as this version.")
    @Nullable
    String assumedMcpVersion;

    @Option(names = "--allow-unknown-callers", description = "Lets through an address that no Pod owns.")
    boolean allowUnknownCallers;

    @Option(
            names = "--shared-namespace",
            paramLabel = "NAME",
            description = "A namespace whose Secrets and ConfigMaps every profile may read. Repeatable.")
    List<String> sharedNamespaces = new ArrayList<>();

    @Option(
            names = "--secret-namespace",
            paramLabel = "NAME",
            description = "Reads Secrets and ConfigMaps only in this namespace. Repeatable. Default: in all")
    List<String> secretNamespaces = new ArrayList<>();

    @Option(
            names = "--max-body-size",
            paramLabel = "SIZE",
            defaultValue = "32MiB",
            description = "The largest body that a tool policy judges, as sent and decoded. Default: ${DEFAULT-VALUE}")
    Size maxBodySize;

    @Option(
            names = "--max-json-depth",
            paramLabel = "N",
            defaultValue = "1000",
            description = "The deepest JSON that a tool policy reads. Default: ${DEFAULT-VALUE}")
    int maxJsonDepth;

    @Mixin
    SystemNamespaceFlag system = new SystemNamespaceFlag();

    EngineOptions options() {
        return options(null);
    }

    EngineOptions options(@Nullable String clusterDomain) {
        if (assumedMcpVersion != null && !McpVersions.KNOWN.contains(assumedMcpVersion)) {
            throw new IllegalArgumentException(
                    "--assume-mcp-version must be one of " + String.join(", ", new TreeSet<>(McpVersions.KNOWN)));
        }
        secretNamespaces.forEach(name -> Authoring.require("--secret-namespace", name, Format.NAMESPACE));
        return system.applyTo(new EngineOptions(
                allowUnknownCallers,
                inspect == Inspect.ALL,
                denyUnreadable,
                assumedMcpVersion,
                new BodyLimits(maxBodySize.bytes(), maxJsonDepth),
                Set.copyOf(sharedNamespaces),
                clusterDomain,
                Set.copyOf(secretNamespaces)));
    }

    /** Whether some address of this machine's IPv4 loopback may be reached. */
    boolean allowsLoopback(BlockedAddresses guard) {
        return guard.check(Addresses.parse("127.0.0.1"), 0).allowed()
                || allowedDestinations.stream()
                        .anyMatch(range -> range.base() instanceof Inet4Address first && first.isLoopbackAddress());
    }
}
