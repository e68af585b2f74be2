package dev.toolgate.audit;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/** Reads a log's lines as bytes, fast enough to go through a whole file while the writer waits. */
final class LogLines {
    private static final byte[] SOURCE = ",\"source\":\"".getBytes(UTF_8);
    private static final int BUFFER = 256 << 10;
    private static final VarHandle LONGS = MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.nativeOrder());
    private static final long EACH_BYTE = 0x0101010101010101L;

    interface Visitor {
        /** The line is valid only during the call. */
        void line(String source, byte[] buffer, int from, int length) throws IOException;
    }

    private LogLines() {}

    /** A line longer than any of Toolgate's comes in pieces. */
    static void forEach(FileChannel file, Visitor visitor) throws IOException {
        ByteBuffer buffer = ByteBuffer.allocate(BUFFER);
        byte[] bytes = buffer.array();
        long position = 0;
        while (file.read(buffer.clear(), position) > 0) {
            int from = 0;
            for (int end; (end = lineEnd(bytes, from, buffer.position())) > 0; from = end) {
                visitor.line(source(bytes, from, end), bytes, from, end - from);
            }
            if (from == 0) {
                from = buffer.position();
                visitor.line("", bytes, 0, from);
            }
            position += from;
        }
    }

    private static int lineEnd(byte[] bytes, int from, int to) {
        // Eight bytes at a time, until one of them is a line feed, which the XOR turns into a zero.
        int i = from;
        for (; i + Long.BYTES <= to; i += Long.BYTES) {
            long eight = (long) LONGS.get(bytes, i) ^ EACH_BYTE * '\n';
            if (((eight - EACH_BYTE) & ~eight & EACH_BYTE << 7) != 0) {
                break;
            }
        }
        for (; i < to; i++) {
            if (bytes[i] == '\n') {
                return i + 1;
            }
        }
        return -1;
    }

    /** The caller's address, or nothing. It comes before any text of a caller's. */
    static String source(byte[] bytes, int from, int to) {
        for (int at = from; at + SOURCE.length < to; at++) {
            if (bytes[at] == ',' && Arrays.equals(bytes, at, at + SOURCE.length, SOURCE, 0, SOURCE.length)) {
                int start = at + SOURCE.length;
                int end = start;
                while (end < to && bytes[end] != '"') {
                    end++;
                }
                return new String(bytes, start, end - start, UTF_8);
            }
        }
        return "";
    }
}
