package dev.toolgate.mcp;

/** A content coding that the gateway can undo. */
public enum Coding {
    GZIP,
    /** The zlib format, which is what HTTP means by {@code deflate}. */
    DEFLATE
}
