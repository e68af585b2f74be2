package dev.toolgate.load;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.manifest.Pod;
import dev.toolgate.manifest.read.ManifestFile;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Body;
import dev.toolgate.net.Headers;
import dev.toolgate.policy.Judged;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.policy.input.Request;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.Warmup;

/** One whole decision, from the caller's address to the verdict on the body, with no network. */
@State(Scope.Thread)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@Fork(2)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 4, time = 1)
public class EngineBench {
    private static final int PODS_PER_PROFILE = 10;

    private static final String PROFILE = """
            {"apiVersion": "agents.kruise.io/v1alpha1", "kind": "SecurityProfile", "metadata": {"name": "p#"},
             "spec": {"selector": {"matchLabels": {"app": "a#"}}, "rules": [{"name": "tools",
               "match": [{"domains": ["mcp.example.com"]}], "actions": {"mcpToolPolicy": {"rules": [
                 {"method": "tools/call", "toolNames": ["read_file", "search_docs"], "action": "allow"}]}}}]}}
            """;

    /** How many profiles are loaded, each with ten Pods, and the size of the call. */
    @Param({"1/300", "10000/300", "1/65536"})
    public String load;

    private final Request request = new Request(
            "POST",
            "https",
            Authority.parse("mcp.example.com:443"),
            "/mcp",
            Headers.of(
                    "Host",
                    "mcp.example.com",
                    "Content-Type",
                    "application/json",
                    "Accept",
                    "application/json, text/event-stream",
                    "MCP-Protocol-Version",
                    "2025-11-25"));
    private final InetAddress caller = address(0);
    private Snapshot snapshot;
    private Body body;

    @Setup
    public void loadPolicy() {
        List<Integer> sizes =
                Splitter.on('/').splitToStream(load).map(Integer::valueOf).toList();
        List<Manifest> objects = new ArrayList<>();
        int pods = sizes.get(0) * PODS_PER_PROFILE;
        for (int i = 0; i < sizes.get(0); i++) {
            objects.addAll(
                    ManifestFile.ofJson("p.json", PROFILE.replace("#", "" + i).getBytes(UTF_8))
                            .objects());
        }
        for (int i = 0; i < pods; i++) {
            objects.add(new Pod(
                    "default",
                    "pod" + i,
                    Map.of("app", "a" + i / PODS_PER_PROFILE),
                    Set.of(address(i)),
                    new Location("", 0)));
        }
        snapshot = Snapshot.of(objects, EngineOptions.DEFAULTS, new BlockedAddresses(List.of(), listener -> false));
        IntStream.range(0, pods).forEach(i -> snapshot.policyFor(address(i)));
        body = Body.of(Workload.call("read_file", sizes.get(1)));
        Preconditions.checkState(decide().reason() == Reason.TOOL_ALLOWED);
    }

    @Benchmark
    public Decision decide() {
        return Judged.of(snapshot.policyFor(caller), request, body).decision();
    }

    private static InetAddress address(int pod) {
        return InetAddresses.fromInteger(0x0a000001 + pod);
    }
}
