package dev.toolgate.manifest;

import dev.toolgate.net.Cidr;

/** One end of a connection, as a TrafficPolicy names it. */
public sealed interface Peer {
    record Range(Cidr cidr) implements Peer {}

    record Fqdn(Domain domain) implements Peer {}

    /** A Service's cluster addresses and endpoints. */
    record Service(ObjectId id) implements Peer {
        /** As a name, it stands for every Service of the namespace. */
        public static final String EVERY = "*";

        public boolean isWildcard() {
            return id.name().equals(EVERY);
        }
    }

    record Workload(String namespace, LabelSelector selector) implements Peer {
        public boolean includes(Pod pod) {
            return pod.namespace().equals(namespace) && selector.selects(pod.labels());
        }
    }
}
