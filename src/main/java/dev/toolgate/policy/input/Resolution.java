package dev.toolgate.policy.input;

import java.net.InetAddress;
import java.util.List;

/**
 * How a host is reached.
 *
 * @param addresses empty if they are not known here, as when only a company proxy can resolve the name
 * @param viaProxy whether the company proxy carries the traffic
 */
public record Resolution(List<InetAddress> addresses, boolean viaProxy) {}
