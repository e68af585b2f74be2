package dev.toolgate.cli;

import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.sandbox.lockdown.AllowedEndpoints;
import dev.toolgate.sandbox.lockdown.Attachment;
import dev.toolgate.sandbox.lockdown.NetworkPolicy;
import dev.toolgate.sandbox.lockdown.PodGroup;
import dev.toolgate.sandbox.lockdown.RenderedLockdown;
import dev.toolgate.sandbox.lockdown.Ruleset;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

@Command(
        name = "lockdown",
        description = "Prints the rules that leave sandboxes no way out but the gateway. It applies nothing.",
        footer = {
            "",
            "Examples:",
            "  toolgate lockdown --policy policy --sandbox agents/research=veth0 \\",
            "    --gateway 10.0.0.1:3128 --transparent-port 3129 --dns 10.0.0.1:53 | sudo nft -f -",
            "  toolgate lockdown --format network-policy --pods agents/app=research \\",
            "    --gateway-pods toolgate/app=toolgate:3128 --dns-pods kube-system/k8s-app=kube-dns:53"
        })
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class LockdownCommand implements Callable<Integer> {
    enum Form {
        NFTABLES,
        NETWORK_POLICY;

        @Override
        public String toString() {
            return this == NFTABLES ? "nftables" : "network-policy";
        }
    }

    @Spec
    CommandSpec spec;

    @Option(
            names = "--format",
            paramLabel = "FORM",
            defaultValue = "nftables",
            description = "nftables, for the sandboxes' host, or network-policy. Default: ${DEFAULT-VALUE}")
    Form form;

    @Option(names = "--policy", paramLabel = "PATH", description = "A file or folder of manifests. Repeatable.")
    List<Path> policy = new ArrayList<>();

    @Option(
            names = "--gateway",
            paramLabel = "ADDR:PORT",
            description = "The forward proxy, as sandboxes dial it. Repeatable.")
    List<InetSocketAddress> gateways = new ArrayList<>();

    @Option(
            names = "--dns",
            paramLabel = "ADDR:PORT",
            description = "A resolver that sandboxes may ask. Repeatable. Default: none")
    List<InetSocketAddress> resolvers = new ArrayList<>();

    @Option(
            names = "--sandbox",
            paramLabel = "NS/POD=IFACE",
            description = "nftables: a Pod of the policy, and the host's end of its link. Repeatable.")
    List<Attachment> sandboxes = new ArrayList<>();

    @Option(
            names = "--transparent-port",
            paramLabel = "PORT",
            description = "nftables: redirects all other TCP to serve's --transparent-listen on this host.")
    @Nullable
    Integer transparentPort;

    @Option(
            names = "--pods",
            paramLabel = "PODS",
            description = "network-policy: the sandboxes, as NAMESPACE or NAMESPACE/KEY=VALUE,...")
    @Nullable
    PodGroup pods;

    @Option(names = "--gateway-pods", paramLabel = "PODS:PORT", description = "network-policy: the gateway's Pods.")
    PodGroup.@Nullable Port gatewayPods;

    @Option(names = "--dns-pods", paramLabel = "PODS:PORT", description = "network-policy: the resolver's Pods.")
    PodGroup.@Nullable Port resolverPods;

    @Option(
            names = "--name",
            paramLabel = "NAME",
            defaultValue = "toolgate-lockdown",
            description = "network-policy: the object's name. Default: ${DEFAULT-VALUE}")
    String name;

    @Mixin
    SystemNamespaceFlag system = new SystemNamespaceFlag();

    @Override
    public Integer call() throws IOException, InvalidPolicyException {
        AllowedEndpoints exits = new AllowedEndpoints(gateways, resolvers);
        RenderedLockdown printout = form == Form.NFTABLES ? ruleset(exits) : networkPolicy(exits);
        printout.gaps().forEach(gap -> spec.commandLine().getErr().println("toolgate: warning: " + gap));
        PrintWriter out = spec.commandLine().getOut();
        out.print(printout.text());
        if (out.checkError()) {
            throw new IOException("could not write the rules to standard output");
        }
        return 0;
    }

    private RenderedLockdown ruleset(AllowedEndpoints exits) throws InvalidPolicyException {
        refuse("--pods", "--gateway-pods", "--dns-pods", "--name");
        require("--policy");
        require("--sandbox");
        require("--gateway", "--transparent-port");
        return Ruleset.print(snapshot(), sandboxes, exits, transparentPort);
    }

    private RenderedLockdown networkPolicy(AllowedEndpoints exits) throws InvalidPolicyException {
        refuse("--sandbox", "--transparent-port");
        if (pods == null) {
            throw badUsage("needs --pods");
        }
        require("--gateway-pods", "--gateway");
        return new NetworkPolicy(name, pods, exits, gatewayPods, resolverPods)
                .print(policy.isEmpty() ? null : snapshot());
    }

    private Snapshot snapshot() throws InvalidPolicyException {
        try (FileSource source = FileSource.open(
                policy, system.applyTo(EngineOptions.DEFAULTS), new BlockedAddresses(List.of(), listener -> false))) {
            return source.snapshot();
        }
    }

    private void require(String... anyOf) {
        if (List.of(anyOf).stream().noneMatch(this::isGiven)) {
            throw badUsage("needs " + String.join(" or ", anyOf));
        }
    }

    private void refuse(String... flags) {
        for (String flag : flags) {
            if (isGiven(flag)) {
                throw badUsage("does not take " + flag);
            }
        }
    }

    private boolean isGiven(String flag) {
        return spec.commandLine().getParseResult().hasMatchedOption(flag);
    }

    private ParameterException badUsage(String fault) {
        return new ParameterException(spec.commandLine(), "--format " + form + " " + fault);
    }
}
