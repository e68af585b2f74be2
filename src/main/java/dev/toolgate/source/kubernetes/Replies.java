package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.Kind;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.GenericKubernetesResourceList;
import io.fabric8.kubernetes.client.KubernetesClientException;
import io.fabric8.kubernetes.client.utils.KubernetesSerialization;
import java.io.InputStream;
import tools.jackson.core.type.TypeReference;

/** How the client reads the API server's replies. */
final class Replies extends KubernetesSerialization {
    Replies() {
        // Else a watch reads each event into a typed model first, whose classes take seconds to load.
        for (Kind kind : Kind.values()) {
            registerKubernetesResource(kind.apiVersion(), kind.toString(), GenericKubernetesResource.class);
        }
        registerKubernetesResource("v1", "Namespace", GenericKubernetesResource.class);
    }

    /** Any JSON object would pass for an empty list, and so would delete every object of a kind. */
    @Override
    public <T> T unmarshal(InputStream reply, TypeReference<T> type) {
        T value = super.unmarshal(reply, type);
        if (value instanceof GenericKubernetesResourceList list
                && (list.getMetadata() == null || list.getMetadata().getResourceVersion() == null)) {
            throw new KubernetesClientException("the answer is not an API server's list");
        }
        return value;
    }
}
