package dev.toolgate.admission;

import com.google.common.base.Ascii;
import dev.toolgate.node.Hold;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Refuses a Pod of an enrolled namespace that could leave its network namespace, or start before it is held.
 *
 * @param refuseNetAdmin whether to refuse that capability too, or only warn of it
 */
public record PodCheck(boolean refuseNetAdmin) {
    /** Each lets root change the node's kernel, unless the Pod has users of its own. */
    private static final Set<String> ESCAPES = Set.of("ALL", "SYS_ADMIN", "SYS_MODULE", "SYS_RAWIO");

    /** With the node's users, it reaches the node's links through the veth's {@code link-netnsid}. */
    private static final String NET_ADMIN = "NET_ADMIN";

    /** It runs after every other webhook has had its say, and for each new ephemeral container. */
    public Answer review(JsonNode request) {
        JsonNode spec = request.path("object").path("spec");
        List<String> faults = new ArrayList<>();
        List<String> warnings = new ArrayList<>();
        Stream.of("hostNetwork", "hostPID")
                .filter(field -> spec.path(field).asBoolean(false))
                .forEach(faults::add);
        for (String list : List.of("initContainers", "containers", "ephemeralContainers")) {
            for (JsonNode container : spec.path(list)) {
                String name = " in container " + container.path("name").asString("");
                JsonNode security = container.path("securityContext");
                if (security.path("privileged").asBoolean(false)) {
                    faults.add("privileged" + name);
                }
                for (JsonNode added : security.path("capabilities").path("add")) {
                    String capability = Ascii.toUpperCase(added.asString("")).replaceFirst("^CAP_", "");
                    boolean netAdmin = capability.equals(NET_ADMIN);
                    if ((netAdmin || ESCAPES.contains(capability))
                            && spec.path("hostUsers").asBoolean(true)) {
                        String fault = "the capability " + capability + name + " (unless hostUsers is false)";
                        if (netAdmin && !refuseNetAdmin) {
                            warnings.add(
                                    fault + " lets root add a link to the node's network, which Toolgate does not see");
                        } else {
                            faults.add(fault);
                        }
                    }
                }
            }
        }
        if (!faults.isEmpty()) {
            return refuse("a Pod there may not have " + String.join(", ", faults)
                    + ", with which it could get round the gateway");
        }
        if (request.path("operation").asString("").equals("CREATE")
                && !spec.path("initContainers")
                        .path(0)
                        .path("name")
                        .asString("")
                        .equals(Hold.CONTAINER)) {
            return refuse(
                    Hold.CONTAINER + " must be the first init container, but another webhook has put one ahead of it");
        }
        spec.path("volumes")
                .valueStream()
                .filter(volume -> volume.has("hostPath"))
                .map(volume -> "the volume " + volume.path("name").asString("")
                        + " is a hostPath; a socket or file of the node can be a way round Toolgate")
                .forEach(warnings::add);
        return new Answer(null, warnings, null);
    }

    private static Answer refuse(String why) {
        return new Answer("this namespace is enrolled with Toolgate: " + why, List.of(), null);
    }
}
