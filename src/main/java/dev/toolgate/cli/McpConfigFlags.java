package dev.toolgate.cli;

import com.google.common.io.Closer;
import dev.toolgate.manifest.Manifest;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.sandbox.run.Identity;
import dev.toolgate.sandbox.run.Role;
import dev.toolgate.sandbox.run.Sandbox;
import dev.toolgate.stdio.McpConfig;
import dev.toolgate.stdio.ServerCommand;
import dev.toolgate.stdio.StdioServers;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** {@code run --mcp-config}. Without the flag, each method changes nothing. */
final class McpConfigFlags {

    @Option(
            names = "--mcp-config",
            paramLabel = "FILE",
            description =
                    "JSON with mcpServers. Each stdio server runs in a sandbox of its own, and the command finds them all in /run/toolgate/mcp.json.")
    @Nullable
    Path file;

    private List<ServerCommand> commands = List.of();
    private @Nullable StdioServers servers;

    /** Reads the file, and adds to what is kept from the agent. */
    void load(List<Manifest> objects, SandboxFlags agent, Closer parts) throws IOException {
        if (file == null) {
            return;
        }
        McpConfig config = McpConfig.read(file, System.getenv());
        commands = config.servers();
        servers = parts.register(new StdioServers(config));
        agent.hide.addAll(List.of(file, servers.privateFolder()));
        agent.withheld.addAll(config.withheld());
        commands.forEach(server -> server.name().warnUnlessNamedBy(objects));
    }

    List<Manifest> withPods(List<Manifest> objects, Identity agent) {
        return ServerCommand.withPods(objects, commands, agent);
    }

    Role agentRole() {
        return servers == null ? new Role() {} : servers;
    }

    /** Starts the servers. They stop before the gateway does, so that their last requests are carried. */
    void serve(Sandbox.Plan agent, Gateway gateway, EngineOptions options, Closer parts) throws IOException {
        if (servers != null) {
            parts.register(servers).serve(agent, gateway, options.bodyLimits());
        }
    }
}
