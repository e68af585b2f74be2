/** {@code toolgate demo}: an allowed and a denied call, on loopback, with a real gateway and a small MCP server. */
@NullMarked
package dev.toolgate.demo;

import org.jspecify.annotations.NullMarked;
