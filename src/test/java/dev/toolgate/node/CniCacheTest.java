package dev.toolgate.node;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.manifest.Kind;
import dev.toolgate.manifest.ObjectId;
import dev.toolgate.net.Addresses;
import dev.toolgate.sandbox.lockdown.PodLink;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CniCacheTest {
    @TempDir
    Path results;

    @TempDir
    Path devices;

    private int written;

    private void device(String name, int index) throws IOException {
        Files.writeString(Files.createDirectory(devices.resolve(name)).resolve("ifindex"), index + "\n");
    }

    private Path result(String namespace, String pod, String address, String... hostDevices) throws IOException {
        Path file = Files.writeString(results.resolve("pods-" + pod), """
                {"cniArgs": [["K8S_POD_NAMESPACE", "%s"], ["K8S_POD_NAME", "%s"], ["K8S_POD_UID", "uid-%2$s"]],
                 "result": {"ips": [{"address": "%s/24"}], "interfaces": [%s {"name": "eth0", "mac": "02:00:00:00:00:01", "sandbox": "/netns"}]}}
                """.formatted(
                        namespace,
                        pod,
                        address,
                        Stream.of(hostDevices)
                                .map(name -> "{\"name\": \"" + name + "\"},")
                                .collect(Collectors.joining())));
        return Files.setLastModifiedTime(file, FileTime.fromMillis(1000L * ++written));
    }

    private List<PodLink> links() throws IOException {
        return new CniCache(results, devices).links(Set.of("agents"));
    }

    @Test
    void aBridgedPodsLinkIsItsPortAndNotTheBridge() throws IOException {
        device("cni0", 3);
        device("veth1", 4);
        Files.createDirectory(devices.resolve("cni0/bridge"));
        Files.createSymbolicLink(devices.resolve("veth1/master"), devices.resolve("cni0"));
        result("agents", "a", "10.244.0.2", "cni0", "veth1");

        assertThat(links())
                .containsExactly(new PodLink(
                        new ObjectId(Kind.POD, "agents", "a"),
                        "uid-a",
                        Set.of(Addresses.parse("10.244.0.2")),
                        "veth1",
                        4,
                        new PodLink.Bridge("cni0", "02:00:00:00:00:01")));
    }

    @Test
    void aPodWhosePacketsMissNetfilterHasNoLink() throws IOException {
        device("ovs-system", 3);
        device("veth1", 4);
        Files.createSymbolicLink(devices.resolve("veth1/master"), devices.resolve("ovs-system"));
        result("agents", "switched", "10.244.0.2", "veth1");
        result("agents", "macvlan", "10.244.0.3");

        assertThat(links()).isEmpty();
    }

    @Test
    void whatARebootLeftBehindHoldsNobodyElse() throws IOException {
        device("cali1", 4);
        device("cali2", 5);
        result("agents", "gone", "10.244.0.2", "cali9");
        result("agents", "same-device", "10.244.0.3", "cali1");
        result("open", "new", "10.244.0.4", "cali1");
        result("agents", "kept", "10.244.0.2", "cali2");

        assertThat(links()).extracting(PodLink::uid).containsExactly("uid-kept");
    }

    @Test
    void aFileThatIsBeingWrittenAgainKeepsItsPodHeld() throws IOException {
        device("veth1", 4);
        Path file = result("agents", "a", "10.244.0.2", "veth1");
        CniCache cache = new CniCache(results, devices);
        List<PodLink> before = cache.links(Set.of("agents"));

        for (String part : List.of("", "{\"cniArgs\": [")) {
            Files.writeString(file, part);
            assertThat(cache.links(Set.of("agents"))).hasSize(1).isEqualTo(before);
        }
    }
}
