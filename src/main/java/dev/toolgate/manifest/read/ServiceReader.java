package dev.toolgate.manifest.read;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.ServiceAddresses;
import dev.toolgate.manifest.syntax.Field;
import java.net.InetAddress;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Reads the addresses of a Service or an EndpointSlice. */
final class ServiceReader {
    private ServiceReader() {}

    static ServiceAddresses service(ObjectId id, Field root) {
        Field spec = root.get("spec").nullable().including("clusterIP", "clusterIPs");
        Set<InetAddress> addresses = Stream.concat(
                        Stream.of(spec.get("clusterIP").nullable()), spec.get("clusterIPs").nullable().items().stream())
                .filter(field -> !field.text().equals("None"))
                .flatMap(field -> field.address().stream())
                .collect(Collectors.toUnmodifiableSet());
        return new ServiceAddresses(id, root.location(), id, addresses);
    }

    /** Endpoints that are not ready count too, as a rule about a Service covers all its backends. */
    static ServiceAddresses slice(ObjectId id, Field root) {
        String service = LabelReader.labels(root.get("metadata").get("labels").nullable())
                .get("kubernetes.io/service-name");
        boolean named = root.get("addressType").oneOf("IPv4", "IPv6", "FQDN").equals("FQDN");
        Set<InetAddress> addresses = root.get("endpoints").nullable().items().stream()
                .filter(endpoint -> !named)
                .flatMap(endpoint -> endpoint.including("addresses").require("addresses").items().stream())
                .flatMap(field -> field.address().stream())
                .collect(Collectors.toUnmodifiableSet());
        return new ServiceAddresses(
                id,
                root.location(),
                service == null ? null : new ObjectId(Kind.SERVICE, id.namespace(), service),
                addresses);
    }
}
