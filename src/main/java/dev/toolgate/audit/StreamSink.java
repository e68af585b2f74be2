package dev.toolgate.audit;

import dev.toolgate.audit.chain.Chain;
import dev.toolgate.audit.chain.ChainedLines;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.util.Queue;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A log on a stream, such as standard output. */
final class StreamSink implements LineSink {
    // A pipe takes this much whole or not at all, so a crash leaves no half line in it.
    private static final int PIPE_BUF = 4096;

    private final OutputStream out;
    private final @Nullable Chain chain;

    StreamSink(OutputStream out, @Nullable Chain chain) {
        this.out = out;
        this.chain = chain;
    }

    @Override
    public void write(Queue<? extends Line> lines) throws IOException {
        int growth = chain == null ? 0 : ChainedLines.GROWTH;
        if (chain != null && !lines.isEmpty()) {
            chain.catchUp(null);
        }
        while (!lines.isEmpty()) {
            ChainedLines chained = chain == null ? null : chain.nextLines();
            ByteBuffer text =
                    ByteBuffer.allocate(Math.max(PIPE_BUF, lines.element().text().length + growth));
            int count = 0;
            for (Line line : lines) {
                if (line.text().length + growth > text.remaining()) {
                    break;
                }
                if (chained == null) {
                    text.put(line.text());
                } else {
                    chained.put(line.text(), text);
                }
                count++;
            }
            out.write(text.array(), 0, text.position());
            out.flush();
            if (out instanceof PrintStream quiet && quiet.checkError()) {
                throw new IOException("the stream is closed or full");
            }
            for (; count > 0; count--) {
                lines.remove().lineDone();
            }
            if (chain != null && chained != null) {
                chain.written(chained);
            }
        }
    }

    @Override
    public void sign(Consumer<Chain> event) throws IOException {
        if (chain != null) {
            chain.catchUp(null);
            event.accept(chain);
            chain.sign();
        }
    }
}
