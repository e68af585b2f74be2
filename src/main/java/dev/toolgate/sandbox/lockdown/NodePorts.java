package dev.toolgate.sandbox.lockdown;

import java.net.InetAddress;
import java.util.List;

/**
 * Where a node's gateway listens.
 *
 * @param addresses the node's, at most one in each family
 * @param management the ports that no Pod may reach through the gateway, even by way of a Service
 */
public record NodePorts(List<InetAddress> addresses, int capture, int dns, List<Integer> management) {}
