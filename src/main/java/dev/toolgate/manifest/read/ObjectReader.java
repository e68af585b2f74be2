package dev.toolgate.manifest.read;

import com.google.common.collect.ObjectArrays;
import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Policy;
import dev.toolgate.manifest.Scope;
import dev.toolgate.manifest.TrafficPolicy;
import dev.toolgate.manifest.syntax.Field;
import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.manifest.syntax.Node;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.manifest.syntax.Problems;
import dev.toolgate.manifest.syntax.Spelling;
import java.util.ArrayList;
import java.util.List;

/** Finds the objects in a file's documents, and hands each to the reader for its kind. */
final class ObjectReader {
    private static final String LIST = "List";
    private static final String[] METADATA = {
        "name",
        "namespace",
        "labels",
        "annotations",
        "creationTimestamp",
        "generateName",
        "uid",
        "resourceVersion",
        "generation",
        "selfLink",
        "deletionTimestamp",
        "deletionGracePeriodSeconds",
        "ownerReferences",
        "finalizers",
        "managedFields"
    };

    private final String file;
    private final List<Manifest> objects = new ArrayList<>();
    private final List<Problem> unattributed = new ArrayList<>();

    ObjectReader(String file) {
        this.file = file;
    }

    List<Manifest> objects() {
        return List.copyOf(objects);
    }

    /** The errors that cannot be tied to an object, such as a missing kind or name. */
    List<Problem> unattributed() {
        return List.copyOf(unattributed);
    }

    void read(Node document) {
        if (!(document instanceof Node.Null)) {
            read(document, "", "");
        }
    }

    /** The items of a typed list, such as an API server's PodList, leave out the kind and version that it implies. */
    private void read(Node node, String impliedKind, String impliedVersion) {
        Problems problems = new Problems(file);
        Field root = Field.root(node, problems).mapping();
        String kindName = typeField(root, "kind", impliedKind);
        String apiVersion = typeField(root, "apiVersion", impliedVersion);
        Kind kind = Kind.meant(kindName, apiVersion);
        if (kind != null) {
            if (!kindName.equals(kind.toString())) {
                root.get("kind").fail("unknown kind " + Field.quote(kindName) + "; did you mean " + kind + "?");
            }
            if (!apiVersion.isEmpty() && !apiVersion.equals(kind.apiVersion())) {
                root.get("apiVersion").fail("a " + kind + " needs " + kind.apiVersion());
            }
            readObject(kind, root, problems);
            return;
        }
        if (isList(kindName, apiVersion, root)) {
            readList(node, root, kindName, apiVersion);
        } else if (Kind.soundsLikePolicy(kindName, apiVersion)) {
            root.get("kind")
                    .fail("unknown kind " + Field.quote(kindName) + "; " + Spelling.hint(kindName, Kind.names()));
        } else if (!kindName.isEmpty()) {
            // Look-alike letters would otherwise pass for a kind of some other project.
            root.get("kind").text(Format.KIND);
        }
        unattributed.addAll(problems.list());
    }

    private static String typeField(Field root, String key, String implied) {
        Field field = root.get(key);
        if (field.isPresent()) {
            return field.nonEmptyText(Integer.MAX_VALUE);
        }
        if (implied.isEmpty() && !root.failed()) {
            field.fail("required field is missing");
        }
        return implied;
    }

    /** Anything with {@code items} is read as a list, so that policies in a misspelt List are not skipped. */
    private static boolean isList(String kind, String apiVersion, Field root) {
        return root.keys().contains("items")
                || kind.equals(LIST)
                || (kind.endsWith(LIST) && Kind.meant(itemKind(kind), apiVersion) != null);
    }

    private static String itemKind(String listKind) {
        return listKind.endsWith(LIST) ? listKind.substring(0, listKind.length() - LIST.length()) : "";
    }

    private void readList(Node list, Field root, String kind, String apiVersion) {
        root.only("apiVersion", "kind", "metadata", "items")
                .get("items")
                .nullable()
                .items();
        if (list instanceof Node.Mapping mapping && mapping.entries().get("items") instanceof Node.Sequence items) {
            String itemKind = itemKind(kind);
            for (Node item : items.items()) {
                read(item, itemKind, itemKind.isEmpty() ? "" : apiVersion);
            }
        }
    }

    private void readObject(Kind kind, Field root, Problems problems) {
        root.only(ObjectArrays.concat(new String[] {"apiVersion", "kind", "metadata"}, content(kind), String.class));
        Field metadata = root.require("metadata").only(METADATA);
        Field name = metadata.require("name");
        // Read the namespace even under a misspelt key, so that the error is tied to the right object.
        Field namespace = metadata.getOrMisspelt("namespace");
        String namespaceName = namespace.text().isEmpty() ? "default" : namespace.text(Format.NAMESPACE);
        ObjectId id = new ObjectId(kind, kind.isGlobal() ? "" : namespaceName, name.text(Format.NAME));
        Manifest object = switch (kind) {
            case POD -> PodReader.read(id, root);
            case SECURITY_PROFILE, GLOBAL_SECURITY_PROFILE -> ProfileReader.read(id, root);
            case TRAFFIC_POLICY, GLOBAL_TRAFFIC_POLICY -> TrafficPolicyReader.read(id, root);
            case SANDBOX -> SandboxReader.read(id, root);
            case SECRET -> DataReader.secret(id, root);
            case CONFIG_MAP -> DataReader.configMap(id, root);
            case SERVICE -> ServiceReader.service(id, root);
            case ENDPOINT_SLICE -> ServiceReader.slice(id, root);
            case TOOL_GUARD, GLOBAL_TOOL_GUARD -> GuardReader.read(id, root);
        };
        if (name.failed() || namespace.failed()) {
            unattributed.addAll(problems.list());
        } else if (problems.isEmpty()) {
            // Ignore a Sandbox without rules.
            if (kind != Kind.SANDBOX || SandboxReader.annotation(root).isPresent()) {
                objects.add(object);
            }
        } else {
            List<Scope> scopes = kind == Kind.SANDBOX ? List.of(Scope.EVERYTHING) : object.scopes();
            // A policy in observe mode denies nothing, even when it is invalid.
            boolean observing = object instanceof Policy policy
                    && policy.annotations().observing()
                    && !(policy instanceof TrafficPolicy);
            objects.add(new InvalidObject(id, root.location(), observing ? List.of() : scopes, problems.list()));
        }
    }

    private static String[] content(Kind kind) {
        return switch (kind) {
            case SECRET -> new String[] {"type", "data", "stringData", "immutable"};
            case CONFIG_MAP -> new String[] {"data", "binaryData", "immutable"};
            case ENDPOINT_SLICE -> new String[] {"addressType", "endpoints", "ports"};
            default -> new String[] {"spec", "status"};
        };
    }
}
