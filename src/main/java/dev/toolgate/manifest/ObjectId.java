package dev.toolgate.manifest;

/**
 * Identifies an object across its versions.
 *
 * @param namespace empty for a global kind
 */
public record ObjectId(Kind kind, String namespace, String name) {
    /** {@code namespace/name}, or only the name for a global kind. */
    public String qualifiedName() {
        return kind.isGlobal() ? name : namespace + "/" + name;
    }

    /**
     * Whether this is the Sandbox of another Pod. A Sandbox has no selector: its rules apply to the Pod of the same
     * name.
     */
    public boolean isSandboxOfAnother(String podName) {
        return kind == Kind.SANDBOX && !name.equals(podName);
    }

    @Override
    public String toString() {
        return kind + " " + qualifiedName();
    }
}
