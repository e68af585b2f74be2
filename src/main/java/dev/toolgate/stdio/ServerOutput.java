package dev.toolgate.stdio;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicLong;
import org.slf4j.LoggerFactory;

/** Reads a server's standard output on a thread of its own. What is not JSON-RPC goes to standard error. */
final class ServerOutput {
    interface Listener {
        void message(Frame frame, byte[] line) throws IOException;

        /** The line was over {@link Lines#MAX_FROM_SERVER}, and is lost. */
        void tooLarge(Frame frame) throws IOException;

        /** No message follows, as the output has ended or the listener has failed. */
        void ended();
    }

    static final String TOO_LARGE = "the server's message is over the limit of " + Lines.MAX_FROM_SERVER + " bytes";
    private static final Duration SILENCE = Duration.ofSeconds(1);

    private final Thread thread;

    /** Counts the starts and ends of reads, so it is odd during one. */
    private final AtomicLong steps = new AtomicLong();

    ServerOutput(InputStream output, Listener listener) {
        InputStream watched = new FilterInputStream(output) {
            @Override
            public int read(byte[] into, int offset, int length) throws IOException {
                steps.incrementAndGet();
                int count = in.read(into, offset, length);
                steps.incrementAndGet();
                return count;
            }
        };
        thread = Daemons.start("toolgate-server-output", () -> read(watched, listener));
    }

    /** Once the server has ended, waits for what it wrote. A child of the server may keep the pipe open for ever. */
    void drain() throws InterruptedException {
        long before;
        do {
            before = steps.get();
            thread.join(SILENCE.toMillis());
        } while (thread.isAlive() && (before % 2 == 0 || before != steps.get()));
    }

    private static void read(InputStream output, Listener listener) {
        try (output) {
            Lines lines = new Lines(output);
            for (byte[] line = lines.next(Lines.MAX_FROM_SERVER);
                    line != null;
                    line = lines.next(Lines.MAX_FROM_SERVER)) {
                if (line.length > Lines.MAX_FROM_SERVER) {
                    LoggerFactory.getLogger(ServerOutput.class).warn(TOO_LARGE);
                    listener.tooLarge(Frame.of(lines.whole(line)));
                    continue;
                }
                Frame frame = Frame.of(line);
                if (frame.isRpc) {
                    listener.message(frame, line);
                } else {
                    Lines.write(System.err, line);
                }
            }
        } catch (IOException readerHasGone) {
            // With its output closed, the server finds that out as it would directly.
        } finally {
            listener.ended();
        }
    }
}
