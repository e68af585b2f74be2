package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.admission.AdmissionServer;
import dev.toolgate.admission.Answer;
import dev.toolgate.admission.PodCheck;
import dev.toolgate.admission.PodInjector;
import dev.toolgate.admission.PolicyWarnings;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Host;
import dev.toolgate.node.NodeSettings;
import dev.toolgate.sandbox.lockdown.NodePorts;
import dev.toolgate.tls.CertificateAuthority;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import tools.jackson.databind.JsonNode;

/** The flags of a gateway that holds the Pods of its Kubernetes node, and of the admission webhooks. The chart sets them. */
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class NodeFlags {
    @Option(
            names = "--node",
            paramLabel = "NAME",
            description =
                    "Holds the enrolled Pods of this Kubernetes node with nftables, in place of the forward proxy.")
    @Nullable
    String name;

    @Option(
            names = "--node-address",
            paramLabel = "ADDRESS",
            split = ",",
            description = "The node's address in each family, where captured traffic is taken.")
    List<String> addresses = new ArrayList<>();

    @Option(
            names = "--node-capture-port",
            paramLabel = "PORT",
            defaultValue = "3129",
            description = "For held Pods' TCP. Default: ${DEFAULT-VALUE}")
    int capturePort;

    @Option(
            names = "--node-dns-port",
            paramLabel = "PORT",
            defaultValue = "3153",
            description = "For held Pods' lookups. Default: ${DEFAULT-VALUE}")
    int dnsPort;

    @Option(
            names = "--cluster-domain",
            paramLabel = "NAME",
            defaultValue = "cluster.local",
            description = "Completes held Pods' short names. Default: ${DEFAULT-VALUE}")
    String clusterDomain;

    @Option(
            names = "--cni-results",
            paramLabel = "DIR",
            defaultValue = "/var/lib/cni/results",
            description = "Where the container runtime records each Pod's network. Default: ${DEFAULT-VALUE}")
    Path cniResults;

    @Option(
            names = "--pod-ca",
            paramLabel = "FILE",
            description =
                    "More PEM certificates for held Pods to trust, such as the next CA. Read again when it changes. Repeatable.")
    List<Path> podCas = new ArrayList<>();

    @Option(
            names = "--hold-image",
            paramLabel = "IMAGE",
            description = "Toolgate's image, for the init container that the webhook adds to enrolled Pods.")
    @Nullable
    String holdImage;

    @Option(
            names = "--refuse-net-admin",
            description = "Refuses an enrolled Pod that has NET_ADMIN with the node's users, instead of warning.")
    boolean refuseNetAdmin;

    @Option(names = "--admission-listen", paramLabel = "ADDR:PORT", description = "Serves the admission webhooks.")
    @Nullable
    InetSocketAddress admissionListen;

    @Option(
            names = "--admission-name",
            paramLabel = "NAME",
            defaultValue = "localhost",
            description = "The name by which the API server calls them. Default: ${DEFAULT-VALUE}")
    String admissionName;

    /** Null unless this is a node's gateway. */
    @Nullable
    String clusterDomain() {
        return name == null ? null : Host.parse(clusterDomain).text();
    }

    /** Null unless this is a node's gateway. */
    @Nullable
    NodeSettings settings(ServeCommand serve) throws IOException {
        if (name == null) {
            return null;
        }
        checkArgument(serve.cluster.isChosen(), "--node needs --kubernetes");
        checkArgument(!addresses.isEmpty(), "--node needs --node-address");
        checkArgument(
                !serve.engine.allowUnknownCallers,
                "--node cannot go with --allow-unknown-callers, which would free a Pod until it is known");
        List<Integer> management = Stream.concat(Stream.of(serve.adminListen), Stream.ofNullable(admissionListen))
                .map(InetSocketAddress::getPort)
                .toList();
        return new NodeSettings(
                name,
                new NodePorts(addresses.stream().map(Addresses::parse).toList(), capturePort, dnsPort, management),
                cniResults,
                Files.createDirectories(serve.state),
                serve.cluster.kubeconfig);
    }

    /** Null without {@code --admission-listen}. */
    @Nullable
    AdmissionServer startAdmission(Supplier<CertificateAuthority> ca) throws IOException {
        Map<String, Function<JsonNode, Answer>> routes = new HashMap<>();
        routes.put("/policies", PolicyWarnings::review);
        if (holdImage != null) {
            routes.put("/prepare-pod", new PodInjector(holdImage)::review);
            routes.put("/check-pod", new PodCheck(refuseNetAdmin)::review);
        }
        return admissionListen == null
                ? null
                : new AdmissionServer(admissionListen, Host.parse(admissionName), ca, routes);
    }
}
