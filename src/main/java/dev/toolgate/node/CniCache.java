package dev.toolgate.node;

import com.google.common.collect.ImmutableSet;
import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.net.Cidr;
import dev.toolgate.sandbox.lockdown.PodLink;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/**
 * Finds each Pod's link in the results that the container runtime keeps of its network plugin. They are written before
 * any container starts, and unlike routes and neighbour tables, nothing that a Pod sends can change them.
 */
final class CniCache {
    private static final Pattern DEVICE = Pattern.compile("[A-Za-z0-9_.-]{1,15}");
    private static final Pattern MAC = Pattern.compile("\\p{XDigit}{2}(:\\p{XDigit}{2}){5}");

    /** One file: one network of one Pod. */
    private record Result(
            FileTime written,
            ObjectId pod,
            String uid,
            Set<InetAddress> addresses,
            List<String> hostDevices,
            String podMac) {}

    private final Path folder;
    private final Path devices;
    private volatile Map<Path, Result> results = Map.of();

    /** Read once, since a device that is being removed answers with errors. */
    private final Map<Result, PodLink> linksRead = new HashMap<>();

    /** @param devices {@code /sys/class/net} */
    CniCache(Path folder, Path devices) {
        this.folder = folder;
        this.devices = devices;
    }

    /** The links of the Pods in those namespaces. Where an old result shares a device or address with a new, it is left out. */
    List<PodLink> links(Set<String> namespaces) throws IOException {
        refresh();
        List<Result> newestFirst = results.values().stream()
                .sorted(Comparator.comparing(Result::written).reversed())
                .toList();
        Set<Object> taken = new HashSet<>();
        List<PodLink> links = new ArrayList<>();
        for (Result result : newestFirst) {
            PodLink link = linksRead.containsKey(result) ? linksRead.get(result) : link(result);
            if (link != null) {
                linksRead.put(result, link);
            }
            if (link != null
                    && !Files.notExists(devices.resolve(link.device()))
                    && Collections.disjoint(taken, link.addresses())
                    && taken.add(link.device())) {
                taken.addAll(link.addresses());
                if (namespaces.contains(link.pod().namespace())) {
                    links.add(link);
                }
            }
        }
        links.sort(Comparator.comparingInt(PodLink::index));
        return links;
    }

    /** Whether the runtime has given that Pod a network, whether or not it has a link. */
    boolean knows(String uid) {
        return results.values().stream()
                .anyMatch(result ->
                        result.uid().equals(uid) && !result.addresses().isEmpty());
    }

    private void refresh() throws IOException {
        Map<Path, Result> found = new HashMap<>();
        try (DirectoryStream<Path> files = Files.newDirectoryStream(folder)) {
            for (Path file : files) {
                Result known = results.get(file);
                try {
                    FileTime written = Files.getLastModifiedTime(file);
                    found.put(file, known != null && known.written().equals(written) ? known : parse(file, written));
                } catch (NoSuchFileException gone) {
                    // Its Pod was removed just now.
                } catch (JacksonException | IllegalArgumentException halfWritten) {
                    if (known != null) {
                        found.put(file, known);
                    }
                }
            }
        }
        results = found;
        linksRead.keySet().retainAll(Set.copyOf(found.values()));
    }

    private static Result parse(Path file, FileTime written) throws IOException {
        JsonNode root = JsonMapper.shared().readTree(Files.readAllBytes(file));
        Map<String, String> arguments = new HashMap<>();
        root.required("cniArgs")
                .forEach(pair ->
                        arguments.put(pair.path(0).asString(""), pair.path(1).asString("")));
        JsonNode result = root.path("result");
        List<String> hostDevices = new ArrayList<>();
        String podMac = "";
        for (JsonNode device : result.path("interfaces")) {
            if (device.path("sandbox").asString("").isEmpty()) {
                hostDevices.add(device.path("name").asString(""));
            } else {
                podMac = device.path("mac").asString("");
            }
        }
        return new Result(
                written,
                new ObjectId(
                        Kind.POD,
                        arguments.getOrDefault("K8S_POD_NAMESPACE", ""),
                        arguments.getOrDefault("K8S_POD_NAME", "")),
                arguments.getOrDefault("K8S_POD_UID", ""),
                result.path("ips")
                        .valueStream()
                        .map(ip -> Cidr.parse(ip.path("address").asString("")).base())
                        .filter(address -> !address.isLoopbackAddress())
                        .collect(ImmutableSet.toImmutableSet()),
                hostDevices,
                podMac);
    }

    /** Null if the Pod's packets do not arrive on a device of their own, as with macvlan, or if that is gone. */
    private @Nullable PodLink link(Result result) throws IOException {
        for (String name : result.addresses().isEmpty() ? List.<String>of() : result.hostDevices()) {
            if (!DEVICE.matcher(name).matches()
                    || Files.exists(devices.resolve(name).resolve("bridge"))) {
                continue;
            }
            Path device = devices.resolve(name);
            try {
                PodLink.Bridge bridge = null;
                if (Files.exists(device.resolve("master"))) {
                    Path master = device.resolve("master").toRealPath();
                    // Any other master, such as Open vSwitch, takes frames before netfilter sees them.
                    if (!Files.exists(master.resolve("bridge"))
                            || !MAC.matcher(result.podMac()).matches()) {
                        return null;
                    }
                    bridge = new PodLink.Bridge(master.getFileName().toString(), result.podMac());
                }
                return new PodLink(
                        result.pod(),
                        result.uid(),
                        result.addresses(),
                        name,
                        Integer.parseInt(line(device.resolve("ifindex"))),
                        bridge);
            } catch (NoSuchFileException gone) {
                return null;
            }
        }
        return null;
    }

    private static String line(Path file) throws IOException {
        return Files.readString(file).strip();
    }
}
