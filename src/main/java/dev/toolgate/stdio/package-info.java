/** MCP servers that speak over pipes: the front of {@code toolgate stdio}, and the servers of {@code run --mcp-config}. */
@NullMarked
package dev.toolgate.stdio;

import org.jspecify.annotations.NullMarked;
