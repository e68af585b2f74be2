package dev.toolgate.audit;

import java.io.IOException;
import java.nio.ByteBuffer;

/** Where the lines of a log go. */
interface LineSink {
    /** Writes whole lines. After a failure, the lines that remain in the buffer are the ones that were lost. */
    void write(ByteBuffer lines) throws IOException;
}
