package dev.toolgate.stage;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.util.List;

/** The gateway's own log. */
public final class Console {
    public interface Work {
        void run() throws Exception;
    }

    private Console() {}

    /** The warnings and errors that are logged while the work runs. */
    public static List<String> complaintsDuring(Work work) throws Exception {
        PrintStream console = System.err;
        ByteArrayOutputStream log = new ByteArrayOutputStream();
        System.setErr(new PrintStream(log, true, UTF_8));
        try {
            work.run();
        } finally {
            System.setErr(console);
        }
        return log.toString(UTF_8)
                .lines()
                .filter(line -> line.contains(" WARN ") || line.contains(" ERROR "))
                .toList();
    }
}
