package dev.toolgate.policy.input;

import dev.toolgate.expression.Facts;
import dev.toolgate.manifest.ConfigMap;
import dev.toolgate.manifest.Input;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.Reference;
import dev.toolgate.manifest.SecurityProfile;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.WireText;
import dev.toolgate.policy.index.Inventory;
import java.net.InetAddress;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A known caller, and the objects that its profiles may read.
 *
 * @param secrets null unless one of its guards looks for them
 */
public record CallerContext(
        Pod pod,
        InetAddress source,
        Inventory inventory,
        EngineOptions options,
        @Nullable SecretScanner secrets) {
    public CallerContext(Pod pod, InetAddress source, Inventory inventory, EngineOptions options) {
        this(pod, source, inventory, options, null);
    }

    public CallerContext with(SecretScanner scanner) {
        return new CallerContext(pod, source, inventory, options, scanner);
    }

    /** Null if it is missing, invalid, or in a namespace that the profile may not read. */
    public <T extends Manifest> @Nullable T read(Class<T> type, Reference reference, ObjectId profile) {
        ObjectId id = reference.from(pod);
        Manifest object = options.mayRead(profile, id.namespace()) ? inventory.get(id) : null;
        return type.isInstance(object) ? type.cast(object) : null;
    }

    /** Tells this Pod from every other, an earlier one of the same name included. */
    public String key() {
        return pod.key();
    }

    /** What the expressions of one rule see. */
    public Facts facts(Facts.Request request, SecurityProfile profile, String rule) {
        return facts(request, profile.id(), rule, inputs(profile));
    }

    public Facts facts(
            Facts.Request request, ObjectId profile, String rule, @Nullable Map<String, Map<String, String>> inputs) {
        return new Facts(
                request, podFacts(), new Facts.Origin(profile.name(), profile.namespace(), rule), inputs, null, null);
    }

    public Facts.Pod podFacts() {
        return new Facts.Pod(pod.name(), pod.namespace(), Addresses.text(source), pod.labels());
    }

    public static Facts.Request describe(Request request) {
        Map<String, String> headers = new LinkedHashMap<>();
        request.headers().forEach("", (name, value) -> headers.put(name, WireText.toText(value)));
        RequestTarget target = new RequestTarget(request);
        return new Facts.Request(
                request.authority().host().text(),
                request.authority().port(),
                target.asSent(),
                request.method(),
                request.scheme(),
                headers,
                target.query());
    }

    private @Nullable Map<String, Map<String, String>> inputs(SecurityProfile profile) {
        Map<String, Map<String, String>> inputs = new HashMap<>();
        for (Input input : profile.inputs()) {
            ConfigMap found = input.configMap() == null ? null : read(ConfigMap.class, input.configMap(), profile.id());
            if (input.configMap() != null && found == null) {
                return null;
            }
            inputs.put(input.name(), found == null ? input.inline() : found.data());
        }
        return inputs;
    }
}
