/** Reads MCP requests and replies, and flags those that two parsers could read in different ways. */
@NullMarked
package dev.toolgate.mcp;

import org.jspecify.annotations.NullMarked;
