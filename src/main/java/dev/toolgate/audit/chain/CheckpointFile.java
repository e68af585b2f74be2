package dev.toolgate.audit.chain;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Set;

/** The file of a log's checkpoints. Whoever uses it holds the log's lock. */
final class CheckpointFile {
    /** Past this size, its older half goes. */
    static final int MAX_BYTES = 4 << 20;

    private static final int MAX_LINE = 4096;

    private final Path path;
    private final int maxBytes;

    CheckpointFile(Path path, int maxBytes) {
        this.path = path;
        this.maxBytes = maxBytes;
    }

    /** The last whole line, and where it starts and ends. */
    private record Tail(String line, long from, long to) {}

    /** Empty if there is none. */
    String lastLine() throws IOException {
        try (FileChannel channel = FileChannel.open(path)) {
            return tail(channel).line();
        } catch (NoSuchFileException e) {
            return "";
        }
    }

    private static Tail tail(FileChannel channel) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(2 * MAX_LINE);
        long start = Math.max(0, channel.size() - bytes.capacity());
        channel.read(bytes, start);
        String text = new String(bytes.array(), 0, bytes.position(), ISO_8859_1);
        int to = text.lastIndexOf('\n') + 1;
        int from = text.lastIndexOf('\n', to - 2) + 1;
        return new Tail(new String(bytes.array(), from, to - from, UTF_8).strip(), start + from, start + to);
    }

    /** Adds a line, or puts it in place of the last. If it throws, the file is as it was. */
    void write(String line, boolean replacing) throws IOException {
        try (FileChannel channel = LogFiles.openOwnerOnly(
                path, Set.of(StandardOpenOption.CREATE, StandardOpenOption.READ, StandardOpenOption.WRITE))) {
            Tail tail = tail(channel);
            long at = replacing ? tail.from() : tail.to();
            try {
                writeAt(channel, at, line + "\n");
            } catch (IOException e) {
                writeAt(channel, at, replacing ? tail.line() + "\n" : "");
                throw e;
            }
        }
    }

    private static void writeAt(FileChannel channel, long at, String text) throws IOException {
        Channels.newOutputStream(channel.position(at)).write(text.getBytes(UTF_8));
        channel.truncate(channel.position());
    }

    /** How many of the newest lines are to stay, or 0 if it is not yet full. */
    long linesToKeep() throws IOException {
        return path.toFile().length() <= maxBytes ? 0 : lines().size() / 2;
    }

    void keepNewest(long count) throws IOException {
        List<String> lines = lines();
        LogFiles.replace(
                path,
                (String.join("\n", lines.subList(lines.size() - (int) count, lines.size())) + "\n")
                        .getBytes(ISO_8859_1));
    }

    private List<String> lines() throws IOException {
        return Files.readAllLines(path, ISO_8859_1);
    }

    @Override
    public String toString() {
        return path.toString();
    }
}
