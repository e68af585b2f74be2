package dev.toolgate.proxy.client;

import java.net.InetAddress;
import java.util.function.Supplier;
import java.util.function.ToIntBiFunction;

/**
 * What a gateway on a Kubernetes node does besides.
 *
 * @param authorities the CAs that a held Pod is given to trust, in PEM
 * @param tag for a caller and a target, the socket priority by which the node's rules know the connection
 */
public record NodeHooks(Supplier<String> authorities, ToIntBiFunction<InetAddress, InetAddress> tag) {}
