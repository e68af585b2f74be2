package dev.toolgate.source.kubernetes;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * How a Pod on this node is getting on.
 *
 * @param firstInitContainer its name; empty if there is none
 * @param initializing whether that container is running
 */
public record NodePod(
        ObjectId id,
        String uid,
        boolean hostNetwork,
        String firstInitContainer,
        boolean initializing,
        boolean running) {
    static NodePod of(GenericKubernetesResource pod) {
        JsonNode content = JsonMapper.shared().valueToTree(pod.getAdditionalProperties());
        return new NodePod(
                Revision.idOf(Kind.POD, pod),
                pod.getMetadata().getUid(),
                content.at("/spec/hostNetwork").asBoolean(false),
                content.at("/spec/initContainers/0/name").asString(""),
                content.at("/status/initContainerStatuses/0/state").has("running"),
                content.at("/status/phase").asString("").equals("Running"));
    }
}
