package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.collect.Iterables;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.io.ByteStreams;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;

/** An HTTP/1.1 request or reply as it was on the wire, read without any library's opinion of it. */
@SuppressWarnings("ArrayRecordComponent") // bodies are compared by content, never through equals
public record Message(String firstLine, ListMultimap<String, String> headers, byte[] body) {
    /** The head alone, or null at the end of input. */
    public static Message readHead(InputStream in) throws IOException {
        String first = line(in);
        if (first == null) {
            return null;
        }
        ListMultimap<String, String> headers = LinkedListMultimap.create();
        readFields(in, headers);
        return new Message(first, headers, new byte[0]);
    }

    /** This head with its body. Trailers join the headers. */
    public Message readBody(InputStream in, boolean untilClose) throws IOException {
        if (!headers.containsKey("transfer-encoding")) {
            String length = header("content-length");
            byte[] body = length != null
                    ? exactly(in, Integer.parseInt(length))
                    : untilClose ? in.readAllBytes() : new byte[0];
            return new Message(firstLine, headers, body);
        }
        ByteArrayOutputStream body = new ByteArrayOutputStream();
        for (byte[] chunk = readChunk(in); chunk.length > 0; chunk = readChunk(in)) {
            body.write(chunk);
        }
        readFields(in, headers);
        return new Message(firstLine, headers, body.toByteArray());
    }

    public static byte[] readChunk(InputStream in) throws IOException {
        String size = line(in);
        if (size == null) {
            throw new EOFException("the body was cut short");
        }
        byte[] chunk = exactly(in, Integer.parseInt(size, 16));
        if (chunk.length > 0) {
            line(in);
        }
        return chunk;
    }

    public static String chunk(String text) {
        return Integer.toHexString(text.length()) + "\r\n" + text + "\r\n";
    }

    public int status() {
        return Integer.parseInt(word(1));
    }

    public String target() {
        return word(1);
    }

    public String header(String name) {
        return Iterables.getOnlyElement(headers.get(Ascii.toLowerCase(name)), null);
    }

    public String text() {
        return new String(body, UTF_8);
    }

    private String word(int index) {
        return Splitter.on(' ').splitToList(firstLine).get(index);
    }

    private static byte[] exactly(InputStream in, int length) throws IOException {
        byte[] bytes = new byte[length];
        ByteStreams.readFully(in, bytes);
        return bytes;
    }

    private static void readFields(InputStream in, ListMultimap<String, String> into) throws IOException {
        for (String line = line(in); line != null && !line.isEmpty(); line = line(in)) {
            int colon = line.indexOf(':');
            into.put(
                    Ascii.toLowerCase(line.substring(0, colon)),
                    line.substring(colon + 1).strip());
        }
    }

    private static String line(InputStream in) throws IOException {
        StringBuilder line = new StringBuilder();
        for (int next = in.read(); next != '\n'; next = in.read()) {
            if (next < 0) {
                return null;
            }
            line.append((char) next);
        }
        return line.toString().stripTrailing();
    }
}
