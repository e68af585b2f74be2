package dev.toolgate.source.kubernetes;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Scope;
import dev.toolgate.manifest.Secret;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.manifest.read.SandboxReader;
import dev.toolgate.manifest.syntax.Location;
import io.fabric8.kubernetes.api.model.GenericKubernetesResource;
import io.fabric8.kubernetes.api.model.ObjectMeta;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** An object from the API server, cut down to the fields that the gateway reads. */
final class TrimmedObject {
    private final Revision revision;
    private final byte[] json;

    TrimmedObject(Kind kind, GenericKubernetesResource object) {
        revision = Revision.of(kind, object);
        ObjectMeta source = object.getMetadata();
        Map<String, Object> metadata = new LinkedHashMap<>(Map.of("name", source.getName()));
        Map<String, Object> kept = new LinkedHashMap<>();
        kept.put("apiVersion", kind.apiVersion());
        kept.put("kind", kind.toString());
        kept.put("metadata", metadata);
        metadata.put("namespace", revision.id().namespace());
        metadata.put("uid", revision.uid());
        Map<String, Object> content = object.getAdditionalProperties();
        switch (kind) {
            case POD -> {
                metadata.put("labels", source.getLabels());
                kept.put("spec", only(content.get("spec"), "hostNetwork"));
                kept.put("status", only(content.get("status"), "phase", "podIP", "podIPs"));
            }
            case SERVICE -> kept.put("spec", only(content.get("spec"), "clusterIP", "clusterIPs"));
            case ENDPOINT_SLICE -> {
                metadata.put("labels", source.getLabels());
                kept.putAll(only(content, "addressType"));
                if (content.get("endpoints") instanceof List<?> endpoints) {
                    kept.put("endpoints", Lists.transform(endpoints, endpoint -> only(endpoint, "addresses")));
                }
            }
            case SECRET -> kept.put("data", only(content.get("data"), Secret.KEYS.toArray(String[]::new)));
            case CONFIG_MAP -> kept.putAll(only(content, "data"));
            case SANDBOX -> metadata.put("annotations", only(source.getAnnotations(), SandboxReader.ANNOTATION));
            default -> {
                // Keep every annotation except kubectl's, so that a misspelt one is reported.
                metadata.put(
                        "annotations", Maps.filterKeys(source.getAnnotations(), key -> !key.startsWith("kubectl.")));
                metadata.put("generation", revision.generation());
                metadata.put("creationTimestamp", source.getCreationTimestamp());
                kept.putAll(only(content, "spec"));
            }
        }
        json = JsonMapper.shared().writeValueAsBytes(kept);
    }

    Revision revision() {
        return revision;
    }

    /** This version in the form that is kept, should it be a valid policy. */
    LastGood asLastGood() {
        return new LastGood(revision.id(), revision.uid(), revision.generation(), new String(json, UTF_8));
    }

    /** A hash of the fields that are kept, so that changes to other fields can be ignored. */
    HashCode fingerprint() {
        return Hashing.sha256().hashBytes(json);
    }

    /** Parses it as a manifest; null for a Sandbox without rules. */
    @Nullable
    Manifest read() {
        ObjectId id = revision.id();
        ManifestFile file = ManifestFile.ofReply(id.toString(), json);
        if (file.parses()) {
            return Iterables.getFirst(file.objects(), null);
        }
        boolean governs = id.kind().isPolicy() || id.kind() == Kind.SANDBOX;
        return new InvalidObject(
                id, new Location(id.toString(), 0), governs ? List.of(Scope.EVERYTHING) : List.of(), file.problems());
    }

    private static Map<String, Object> only(@Nullable Object mapping, String... keys) {
        Map<String, Object> kept = new LinkedHashMap<>();
        for (String key : keys) {
            Object value = mapping instanceof Map<?, ?> entries ? entries.get(key) : null;
            if (value != null) {
                kept.put(key, value);
            }
        }
        return kept;
    }
}
