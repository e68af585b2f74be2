package dev.toolgate.telemetry;

import dev.toolgate.net.Text;
import java.util.concurrent.TimeUnit;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.logging.SimpleFormatter;
import org.slf4j.LoggerFactory;

/** The SDK's warnings, as lines of the gateway's own log. A dead collector would else fill it with stack traces. */
final class SdkMessages extends Handler {
    private static final long QUIET_NANOS = TimeUnit.MINUTES.toNanos(1);
    private static final int MAX_LENGTH = 512;

    /** The JDK forgets the settings of a logger that nothing refers to. */
    private static final Logger SDK = Logger.getLogger("io.opentelemetry");

    private static final SdkMessages INSTANCE = new SdkMessages();

    private long quietUntil = System.nanoTime();

    private SdkMessages() {}

    static synchronized void toOwnLog() {
        if (SDK.getUseParentHandlers()) {
            SDK.setUseParentHandlers(false);
            SDK.setLevel(Level.WARNING);
            SDK.addHandler(INSTANCE);
        }
    }

    @Override
    public synchronized void publish(LogRecord record) {
        // Messages about one caller's trace context are that caller's to cause, and would hide those that matter.
        if (System.nanoTime() - quietUntil < 0 || record.getLoggerName().startsWith("io.opentelemetry.api.")) {
            return;
        }
        quietUntil = System.nanoTime() + QUIET_NANOS;
        String message = new SimpleFormatter().formatMessage(record)
                + (record.getThrown() == null ? "" : " " + record.getThrown());
        LoggerFactory.getLogger(SdkMessages.class)
                .warn("OpenTelemetry: {}", Text.printable(Text.cut(message, MAX_LENGTH)));
    }

    @Override
    public void flush() {}

    @Override
    public void close() {}
}
