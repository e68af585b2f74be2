/** Reads what an MCP request asks for, such that no server would read another call out of the same bytes. */
@NullMarked
package dev.toolgate.mcp;

import org.jspecify.annotations.NullMarked;
