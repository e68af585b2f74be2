package dev.toolgate.source.kubernetes;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.primitives.Longs;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Identifies one version of an object on the API server.
 *
 * @param conditions those of a policy's status, whoever wrote them
 */
record Revision(ObjectId id, String uid, long generation, String resourceVersion, JsonNode conditions) {
    static Revision of(Kind kind, GenericKubernetesResource object) {
        ObjectMeta metadata = object.getMetadata();
        Object conditions = kind.isPolicy() ? object.get("status", "conditions") : null;
        return new Revision(
                idOf(kind, object),
                metadata.getUid(),
                requireNonNullElse(metadata.getGeneration(), 0L),
                metadata.getResourceVersion(),
                JsonMapper.shared().valueToTree(requireNonNullElse(conditions, List.of())));
    }

    /** Orders the versions of one kind's objects, as the API server numbers them in sequence; 0 if it does not. */
    long position() {
        return requireNonNullElse(Longs.tryParse(resourceVersion), 0L);
    }

    static ObjectId idOf(Kind kind, GenericKubernetesResource object) {
        ObjectMeta metadata = object.getMetadata();
        return new ObjectId(kind, Strings.nullToEmpty(metadata.getNamespace()), metadata.getName());
    }
}
