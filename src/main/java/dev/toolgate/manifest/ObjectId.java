package dev.toolgate.manifest;

/**
 * What makes two versions the same object.
 *
 * @param namespace empty for a global kind
 */
public record ObjectId(Kind kind, String namespace, String name) {
    /** {@code namespace/name}, or only the name for a global kind. */
    public String qualifiedName() {
        return kind.isGlobal() ? name : namespace + "/" + name;
    }

    /** Whether this is the Sandbox of some other Pod. Its rules have no selector, and go by name alone. */
    public boolean isSandboxOfAnother(String podName) {
        return kind == Kind.SANDBOX && !name.equals(podName);
    }

    @Override
    public String toString() {
        return kind + " " + qualifiedName();
    }
}
