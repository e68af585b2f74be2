package dev.toolgate.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Ints;
import dev.toolgate.cli.Converters.Size;
import dev.toolgate.enforce.WaitLimits;
import dev.toolgate.os.FileLimit;
import dev.toolgate.proxy.wire.Limits;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Option;

/** The flags that bound what callers and origins can cost. */
@SuppressWarnings("NullAway.Init") // picocli fills in the defaults
final class LimitFlags {
    private static final String DEFAULT = " Default: ${DEFAULT-VALUE}";

    @Option(
            names = "--max-header-size",
            paramLabel = "SIZE",
            defaultValue = "64KiB",
            description = "The largest request line, and the largest block of headers." + DEFAULT)
    Size headerSize;

    @Option(
            names = "--max-connections-per-caller",
            paramLabel = "N",
            defaultValue = "8192",
            description = "Connections open at once from one address." + DEFAULT)
    int connectionsPerCaller;

    @Option(
            names = "--max-streams-per-caller",
            paramLabel = "N",
            defaultValue = "8192",
            description = "Requests under way at once from one address." + DEFAULT)
    int streamsPerCaller;

    @Option(
            names = "--max-waiting-per-caller",
            paramLabel = "N",
            description = "Decisions waiting at once for one address. Default: as --max-streams-per-caller")
    @Nullable
    Integer waitingPerCaller;

    @Option(
            names = "--max-body-memory-per-caller",
            paramLabel = "SIZE",
            defaultValue = "64MiB",
            description = "Memory for one address's heads and bodies that are held or wait for a reader." + DEFAULT)
    Size bodyMemoryPerCaller;

    @Option(
            names = "--max-body-memory",
            paramLabel = "SIZE",
            defaultValue = "160MiB",
            description = "The same, for all callers together." + DEFAULT)
    Size bodyMemory;

    @Option(
            names = "--certificate-cache-size",
            paramLabel = "N",
            defaultValue = "1000",
            description = "Host certificates kept." + DEFAULT)
    int certificateCacheSize;

    @Option(names = "--dns-cache-size", paramLabel = "N", defaultValue = "10000", description = "Names kept." + DEFAULT)
    int dnsCacheSize;

    @Option(
            names = "--head-timeout",
            paramLabel = "TIME",
            defaultValue = "30s",
            description = "Time for a caller to finish a request's head or a TLS handshake." + DEFAULT)
    Duration headTimeout;

    @Option(
            names = "--body-timeout",
            paramLabel = "TIME",
            defaultValue = "2m",
            description = "Time for a caller to send a body that must be judged." + DEFAULT)
    Duration bodyTimeout;

    @Option(
            names = "--decision-timeout",
            paramLabel = "TIME",
            defaultValue = "2m",
            description = "Time for a decision to wait for any other one thing, such as DNS or a credential." + DEFAULT)
    Duration decisionTimeout;

    @Option(
            names = "--idle-timeout",
            paramLabel = "TIME",
            defaultValue = "10m",
            description = "How long a connection with no request under way is kept." + DEFAULT)
    Duration idleTimeout;

    @Option(
            names = "--connect-timeout",
            paramLabel = "TIME",
            defaultValue = "10s",
            description = "Time to connect to an origin, and again for TLS with it." + DEFAULT)
    Duration connectTimeout;

    @Option(
            names = "--reply-timeout",
            paramLabel = "TIME",
            defaultValue = "1h",
            description = "Time for an origin to begin its reply. A reply that has begun has no limit." + DEFAULT)
    Duration replyTimeout;

    WaitLimits waitLimits() {
        return new WaitLimits(requireNonNullElse(waitingPerCaller, streamsPerCaller), bodyTimeout, decisionTimeout);
    }

    /** Lowers a limit to what the open files allow. A stream, too, can take a connection to its origin. */
    private static int within(FileLimit limit, String flag, int wanted) {
        int allowed = limit.connectionsOfOneCaller();
        if (allowed < wanted) {
            LoggerFactory.getLogger(LimitFlags.class)
                    .info(
                            "{} is lowered to {}, as the process may open only {} files (ulimit -n)",
                            flag,
                            allowed,
                            limit.files());
        }
        return Math.min(wanted, allowed);
    }

    Limits limits() {
        FileLimit files = FileLimit.ofThisProcess();
        return new Limits(
                Ints.saturatedCast(headerSize.bytes()),
                within(files, "--max-connections-per-caller", connectionsPerCaller),
                within(files, "--max-streams-per-caller", streamsPerCaller),
                bodyMemoryPerCaller.bytes(),
                bodyMemory.bytes(),
                dnsCacheSize,
                headTimeout,
                bodyTimeout,
                idleTimeout,
                connectTimeout,
                replyTimeout);
    }
}
