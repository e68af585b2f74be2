package dev.toolgate.policy;

import dev.toolgate.net.Authority;
import java.net.InetAddress;

/** What a caller asked for, and one address that the gateway would dial for it. */
public record Destination(Authority authority, InetAddress address) {}
