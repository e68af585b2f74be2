package dev.toolgate.telemetry;

import io.opentelemetry.sdk.autoconfigure.spi.ConfigProperties;
import io.opentelemetry.sdk.common.CompletableResultCode;
import io.opentelemetry.sdk.logs.data.LogRecordData;
import io.opentelemetry.sdk.logs.export.LogRecordExporter;
import io.opentelemetry.sdk.trace.data.SpanData;
import io.opentelemetry.sdk.trace.export.SpanExporter;
import java.util.Collection;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Supplier;

/**
 * Accounts for each span, or each log record, from before it is made until its export ends. Nothing is admitted that
 * the SDK's queue would drop, so the counts are exact and a dead collector saves the work.
 */
final class Backlog {
    private static final int SDK_QUEUE_SIZE = 2048;

    /** One place in this many is kept from decisions. */
    private static final int RESERVED_SHARE = 16;

    private final AtomicInteger queued = new AtomicInteger();
    private final LongAdder offered = new LongAdder();
    private final LongAdder refused = new LongAdder();
    private final LongAdder failed = new LongAdder();
    private final LongAdder exported = new LongAdder();

    /** 0 while the signal has no exporter. */
    private volatile int capacity;

    /** Whether there is room for one more, which must then be given to the SDK. */
    boolean admit() {
        return admit(capacity - capacity / RESERVED_SHARE);
    }

    /** As {@link #admit()}, for the few that may take the reserved places. */
    boolean admitAhead() {
        return admit(capacity);
    }

    private boolean admit(int limit) {
        if (limit == 0) {
            return false;
        }
        offered.increment();
        if (queued.getAndUpdate(count -> count < limit ? count + 1 : count) < limit) {
            return true;
        }
        refused.increment();
        return false;
    }

    long exported() {
        return exported.sum();
    }

    long refused() {
        return refused.sum();
    }

    long failed() {
        return failed.sum();
    }

    /** Those that were lost, and those still on their way. */
    long undelivered() {
        return offered.sum() - exported.sum();
    }

    SpanExporter feeding(SpanExporter exporter, ConfigProperties config) {
        capacity = config.getInt("otel.bsp.max.queue.size", SDK_QUEUE_SIZE);
        return new SpanExporter() {
            @Override
            public CompletableResultCode export(Collection<SpanData> batch) {
                return counted(batch.size(), () -> exporter.export(batch));
            }

            @Override
            public CompletableResultCode flush() {
                return exporter.flush();
            }

            @Override
            public CompletableResultCode shutdown() {
                return exporter.shutdown();
            }
        };
    }

    LogRecordExporter feeding(LogRecordExporter exporter, ConfigProperties config) {
        capacity = config.getInt("otel.blrp.max.queue.size", SDK_QUEUE_SIZE);
        return new LogRecordExporter() {
            @Override
            public CompletableResultCode export(Collection<LogRecordData> batch) {
                return counted(batch.size(), () -> exporter.export(batch));
            }

            @Override
            public CompletableResultCode flush() {
                return exporter.flush();
            }

            @Override
            public CompletableResultCode shutdown() {
                return exporter.shutdown();
            }
        };
    }

    private CompletableResultCode counted(int size, Supplier<CompletableResultCode> export) {
        queued.addAndGet(-size);
        // The SDK waits for this result, so the counts are whole when it has shut down.
        CompletableResultCode counted = new CompletableResultCode();
        try {
            CompletableResultCode result = export.get();
            result.whenComplete(() -> {
                (result.isSuccess() ? exported : failed).add(size);
                counted.succeed();
            });
        } catch (RuntimeException e) {
            failed.add(size);
            throw e;
        }
        return counted;
    }
}
