package dev.toolgate.manifest.read;

import com.google.common.collect.ImmutableMap;
import com.google.common.collect.Maps;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.syntax.Field;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Reads the few fields of a Pod that say who a caller is. */
final class PodReader {
    private PodReader() {}

    static Pod read(ObjectId id, Field root) {
        // Only a call leaves a mark, or whoever can label a Pod could forge one.
        Map<String, String> labels = ImmutableMap.copyOf(Maps.filterKeys(
                LabelReader.labels(root.get("metadata").get("labels").nullable()), key -> !Mark.isLabel(key)));
        Field spec = root.get("spec").nullable().including("hostNetwork");
        Field status = root.get("status").nullable().including("phase", "podIP", "podIPs");
        Set<InetAddress> addresses = new HashSet<>();
        status.get("podIP").nullable().address().ifPresent(addresses::add);
        for (Field entry : status.get("podIPs").nullable().items()) {
            entry.only("ip").require("ip").address().ifPresent(addresses::add);
        }
        String phase = status.get("phase").nullable().oneOf("Running", "Pending", "Succeeded", "Failed", "Unknown");
        boolean hostNetwork = spec.get("hostNetwork").nullable().flag();
        boolean owns = !hostNetwork && !phase.equals("Succeeded") && !phase.equals("Failed");
        String uid = root.get("metadata").get("uid").nullable().text();
        return new Pod(
                id.namespace(), id.name(), uid, labels, owns ? Set.copyOf(addresses) : Set.of(), root.location());
    }
}
