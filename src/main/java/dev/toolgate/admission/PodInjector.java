package dev.toolgate.admission;

import dev.toolgate.node.Hold;
import dev.toolgate.source.kubernetes.Quantities;
import dev.toolgate.tls.Trust;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.JsonNodeFactory;
import tools.jackson.databind.node.ObjectNode;

/** Gives a new Pod of an enrolled namespace the init container that waits until it is held, and the CA bundle. */
public record PodInjector(String image) {
    private static final String VOLUME = "toolgate-ca";
    private static final int NOBODY = 65_532;
    private static final String MIN_MEMORY = "64Mi";
    private static final List<String> COMMAND = List.of(
            "/opt/java/bin/java",
            "-Xmx16m",
            "-XX:+UseSerialGC",
            "-XX:TieredStopAtLevel=1",
            "-XX:-UsePerfData",
            "-cp",
            "@/app/jib-classpath-file",
            Hold.class.getName());

    /** What a Pod already has under these names is replaced, so neither a copy nor a forgery counts. */
    public Answer review(JsonNode request) {
        if (!(request.path("object").path("spec") instanceof ObjectNode spec)) {
            return new Answer("the Pod has no spec", List.of(), null);
        }
        ArrayNode initContainers = without(spec.path("initContainers"), Hold.CONTAINER);
        ArrayNode containers = without(spec.path("containers"), "");
        Stream.concat(initContainers.valueStream(), containers.valueStream())
                .forEach(container -> trust((ObjectNode) container));
        initContainers.insert(0, hold(containers.path(0).path("resources")));
        ArrayNode volumes = without(spec.path("volumes"), VOLUME);
        volumes.addObject().put("name", VOLUME).putObject("emptyDir");

        ArrayNode patch = JsonNodeFactory.instance.arrayNode();
        patch.addObject().put("op", "add").put("path", "/spec/initContainers").set("value", initContainers);
        patch.addObject().put("op", "add").put("path", "/spec/containers").set("value", containers);
        patch.addObject().put("op", "add").put("path", "/spec/volumes").set("value", volumes);
        return new Answer(null, List.of(), patch);
    }

    private static void trust(ObjectNode container) {
        mount(container).put("readOnly", true);
        ArrayNode environment = container.withArrayProperty("env");
        Set<String> own = environment
                .valueStream()
                .map(variable -> variable.path("name").asString(""))
                .collect(Collectors.toSet());
        Trust.BUNDLE_VARIABLES.stream()
                .filter(name -> !own.contains(name))
                .forEach(name -> environment.addObject().put("name", name).put("value", Hold.BUNDLE));
    }

    private static ObjectNode mount(ObjectNode container) {
        ArrayNode mounts = without(container.path("volumeMounts"), VOLUME);
        container.set("volumeMounts", mounts);
        return mounts.addObject().put("name", VOLUME).put("mountPath", Hold.FOLDER);
    }

    private ObjectNode hold(JsonNode resourcesOfFirst) {
        // The node has the image already, as its gateway runs it.
        ObjectNode hold = JsonNodeFactory.instance
                .objectNode()
                .put("name", Hold.CONTAINER)
                .put("image", image)
                .put("imagePullPolicy", "IfNotPresent");
        COMMAND.forEach(hold.putArray("command")::add);
        hold.putArray("env")
                .addObject()
                .put("name", "POD_UID")
                .putObject("valueFrom")
                .putObject("fieldRef")
                .put("fieldPath", "metadata.uid");
        ObjectNode security = hold.putObject("securityContext")
                .put("runAsNonRoot", true)
                .put("runAsUser", NOBODY)
                .put("runAsGroup", NOBODY)
                .put("allowPrivilegeEscalation", false)
                .put("readOnlyRootFilesystem", true);
        security.putObject("capabilities").putArray("drop").add("ALL");
        security.putObject("seccompProfile").put("type", "RuntimeDefault");
        mount(hold);
        // With the figures of another container, the Pod keeps its class of service, and its place in any quota.
        for (String bound : List.of("requests", "limits")) {
            JsonNode given = resourcesOfFirst.path(bound);
            ObjectNode copy = hold.withObjectProperty("resources").putObject(bound);
            if (given.has("cpu")) {
                copy.set("cpu", given.get("cpu"));
            }
            if (given.has("memory")) {
                String memory = given.path("memory").asString();
                copy.put("memory", Quantities.larger(memory, MIN_MEMORY));
            }
        }
        return hold;
    }

    private static ArrayNode without(JsonNode list, String name) {
        ArrayNode rest = JsonNodeFactory.instance.arrayNode();
        list.valueStream()
                .filter(entry ->
                        entry.isObject() && !entry.path("name").asString("").equals(name))
                .forEach(rest::add);
        return rest;
    }
}
