package dev.toolgate.policy.index;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Peer;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.ServiceAddresses;
import java.net.InetAddress;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.pcollections.HashTreePMap;
import org.pcollections.PMap;

/** Every object in force, and who is at which address. Immutable: a change shares all that it does not touch. */
public final class Inventory {
    public static final Inventory EMPTY =
            new Inventory(HashTreePMap.empty(), Index.empty(), Index.empty(), Index.empty(), Index.empty());

    private final PMap<ObjectId, Manifest> objects;
    private final Index<InetAddress, Pod> podsByAddress;
    private final Index<ObjectId, ServiceAddresses> byService;
    private final Index<InetAddress, ObjectId> servicesByAddress;
    private final Index<String, Secret> secretsByNamespace;

    private Inventory(
            PMap<ObjectId, Manifest> objects,
            Index<InetAddress, Pod> podsByAddress,
            Index<ObjectId, ServiceAddresses> byService,
            Index<InetAddress, ObjectId> servicesByAddress,
            Index<String, Secret> secretsByNamespace) {
        this.secretsByNamespace = secretsByNamespace;
        this.servicesByAddress = servicesByAddress;
        this.objects = objects;
        this.podsByAddress = podsByAddress;
        this.byService = byService;
    }

    /** The object's id must be free. */
    public Inventory with(Manifest object) {
        ObjectId id = object.id();
        return new Inventory(
                objects.plus(id, object),
                object instanceof Pod pod ? podsByAddress.with(pod.addresses(), id, pod) : podsByAddress,
                object instanceof ServiceAddresses part ? byService.with(serviceOf(part), id, part) : byService,
                servicesByAddress.with(clusterAddresses(object), id, id),
                object instanceof Secret secret
                        ? secretsByNamespace.with(List.of(id.namespace()), id, secret)
                        : secretsByNamespace);
    }

    public Inventory without(Manifest object) {
        ObjectId id = object.id();
        return new Inventory(
                objects.minus(id),
                object instanceof Pod pod ? podsByAddress.without(pod.addresses(), id) : podsByAddress,
                object instanceof ServiceAddresses part ? byService.without(serviceOf(part), id) : byService,
                servicesByAddress.without(clusterAddresses(object), id),
                object instanceof Secret
                        ? secretsByNamespace.without(List.of(id.namespace()), id)
                        : secretsByNamespace);
    }

    public @Nullable Manifest get(ObjectId id) {
        return objects.get(id);
    }

    /** Every object of that type, in no order. It takes time in proportion to all objects. */
    public <T extends Manifest> Stream<T> all(Class<T> type) {
        return objects.values().stream().filter(type::isInstance).map(type::cast);
    }

    public Collection<Secret> secretsIn(String namespace) {
        return secretsByNamespace.get(namespace);
    }

    /** The Pod that owns the address. One that two Pods claim belongs to neither. */
    public @Nullable Pod owner(InetAddress address) {
        Collection<Pod> claimants = podsByAddress.get(address);
        return claimants.size() == 1 ? claimants.iterator().next() : null;
    }

    /** The Service's own addresses and its endpoints'. */
    public Stream<InetAddress> addressesOf(Peer.Service service) {
        return byService.get(service.id()).stream().flatMap(part -> part.addresses().stream());
    }

    /** Whether the peer includes that address. A name never does: the engine resolves nothing. */
    public boolean isAt(Peer peer, InetAddress address) {
        if (peer instanceof Peer.Service service) {
            return byService.get(service.id()).stream()
                    .anyMatch(part -> part.addresses().contains(address));
        }
        if (peer instanceof Peer.Workload workload) {
            return podsByAddress.get(address).stream().anyMatch(workload::includes);
        }
        return peer instanceof Peer.Range range && range.cidr().contains(address);
    }

    /** Whether the address is a Pod's, or that of a Service with a Pod behind it. */
    public boolean leadsToPod(InetAddress address) {
        return !podsByAddress.get(address).isEmpty()
                || servicesByAddress.get(address).stream()
                        .flatMap(id -> addressesOf(new Peer.Service(id)))
                        .anyMatch(endpoint -> !podsByAddress.get(endpoint).isEmpty());
    }

    private static Set<InetAddress> clusterAddresses(Manifest object) {
        return object instanceof ServiceAddresses part && part.id().kind() == Kind.SERVICE
                ? part.addresses()
                : Set.of();
    }

    private static List<ObjectId> serviceOf(ServiceAddresses part) {
        ObjectId service = part.service();
        return service == null
                ? List.of()
                : List.of(service, new ObjectId(Kind.SERVICE, service.namespace(), Peer.Service.EVERY));
    }
}
