package dev.toolgate.manifest;

/**
 * Names a Secret or a ConfigMap.
 *
 * @param namespace empty for that of the calling Pod
 */
public record Reference(Kind kind, String namespace, String name) {
    public ObjectId from(Pod caller) {
        return new ObjectId(kind, namespace.isEmpty() ? caller.namespace() : namespace, name);
    }
}
