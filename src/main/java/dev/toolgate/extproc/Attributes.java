package dev.toolgate.extproc;

import com.google.common.primitives.Ints;
import com.google.protobuf.Struct;
import com.google.protobuf.Value;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.net.Authority;
import io.envoyproxy.envoy.service.ext_proc.v3.ProcessingRequest;
import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/** What Envoy says of a request's connection, as its {@code request_attributes} ask. The sandbox has no say in them. */
record Attributes(Struct fields) {
    private static final String FILTER = "envoy.filters.http.ext_proc";

    static Attributes of(ProcessingRequest first) {
        return new Attributes(first.getAttributesOrDefault(FILTER, Struct.getDefaultInstance()));
    }

    /** The Pod that the filter state names. Half a name still counts, and matches no Pod. */
    @Nullable
    ObjectId pod() {
        ObjectId workload = pod("filter_state['agentio.workload.namespace']", "filter_state['agentio.workload.name']");
        return workload != null
                ? workload
                : pod("filter_state['downstream_peer'].namespace", "filter_state['downstream_peer'].name");
    }

    private @Nullable ObjectId pod(String namespaceKey, String nameKey) {
        String namespace = text(namespaceKey);
        String name = text(nameKey);
        return namespace.isEmpty() && name.isEmpty() ? null : new ObjectId(Kind.POD, namespace, name);
    }

    @Nullable
    InetAddress source() {
        return address("source.address");
    }

    /** Where the caller itself was connecting to. */
    @Nullable
    InetAddress destination() {
        return address("destination.address");
    }

    /** 0 if Envoy does not say. */
    int destinationPort() throws RejectedException {
        String text = text("destination.port");
        Integer port = text.isEmpty() ? Integer.valueOf(0) : Ints.tryParse(text);
        if (port == null || port < 0 || port > 65535) {
            throw BodyModes.failure("the attribute destination.port is not a port");
        }
        return port;
    }

    /** The address and port that an earlier filter has chosen to dial. */
    @Nullable
    Authority preselected() throws RejectedException {
        String text = text("filter_state['agentio.route.upstream']");
        Authority target = endpoint(text);
        if (!text.isEmpty() && (target == null || !target.host().isAddress() || target.port() == 0)) {
            throw BodyModes.failure("the filter state agentio.route.upstream is not an address and a port");
        }
        return target;
    }

    /** Empty if there was none, or Envoy does not say. */
    String serverName() {
        return text("connection.requested_server_name");
    }

    private @Nullable InetAddress address(String key) {
        Authority endpoint = endpoint(text(key));
        return endpoint == null ? null : endpoint.host().address();
    }

    private static @Nullable Authority endpoint(String text) {
        try {
            return text.isEmpty() ? null : Authority.parse(text, 0);
        } catch (IllegalArgumentException e) {
            return null; // such as a pipe or an internal listener
        }
    }

    private String text(String key) {
        Value value = fields.getFieldsOrDefault(key, Value.getDefaultInstance());
        if (value.hasStructValue()) {
            value = value.getStructValue().getFieldsOrDefault("value", Value.getDefaultInstance());
        }
        return value.hasNumberValue() ? Long.toString((long) value.getNumberValue()) : value.getStringValue();
    }
}
