package dev.toolgate.node;

import dev.toolgate.sandbox.lockdown.NodePorts;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * Where a node's gateway runs.
 *
 * @param name the Node object's
 * @param cniResults where the container runtime keeps its network plugin's results
 * @param scratch a folder for what is handed to {@code nft}
 */
public record NodeSettings(
        String name,
        NodePorts ports,
        Path cniResults,
        Path scratch,
        @Nullable Path kubeconfig) {}
