package dev.toolgate.cli;

import com.google.common.io.Closer;
import dev.toolgate.approval.Approvals;
import dev.toolgate.approval.SqliteApprovalStore;
import dev.toolgate.audit.DecisionLog;
import dev.toolgate.audit.JournalingSink;
import dev.toolgate.enforce.DecisionSink;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.proxy.client.GatewaySettings;
import dev.toolgate.state.Marks;
import dev.toolgate.state.SqliteStateStore;
import dev.toolgate.telemetry.Telemetry;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Where {@code run} and {@code stdio} keep decisions and counts. Any number of them can share one state folder. */
record LocalStores(ServiceFlags.Services services, DecisionSink recorder, Marks guards, Approvals approvals) {
    private static final long LOG_BYTES = 256 << 20;

    /** With no {@code state} there is no log and no approval, and the rest lasts as long as the process. */
    static LocalStores open(
            @Nullable Path state,
            Supplier<Snapshot> policy,
            ServiceFlags flags,
            TelemetryFlags otel,
            Supplier<GatewaySettings> settings,
            BlockedAddresses guard,
            Consumer<DecisionRecord> observer,
            Closer parts)
            throws IOException {
        Telemetry telemetry = otel.start(parts);
        Path folder = state == null ? null : Files.createDirectories(state).toRealPath();
        String name = "run-" + Instant.now().getEpochSecond() + "-"
                + ProcessHandle.current().pid() + ".jsonl";
        ServiceFlags.Services services = flags.start(settings, guard, folder, parts);
        DecisionLog log = parts.register(
                folder == null
                        ? DecisionLog.toStream(OutputStream.nullOutputStream(), null)
                        : DecisionLog.toFile(
                                folder.resolve(name), LOG_BYTES, flags.signer(folder, policy, services, telemetry)));
        DecisionSink journal = parts.register(new JournalingSink(folder, log, services.webhooks(), observer));
        return new LocalStores(
                services,
                telemetry == null ? journal : telemetry.tracing(journal),
                parts.register(new Marks(parts.register(new SqliteStateStore(folder, InstantSource.system())), policy)),
                folder == null
                        ? Approvals.NONE
                        : parts.register(new Approvals(parts.register(new SqliteApprovalStore(folder)))));
    }

    Gateway newGateway(GatewaySettings settings) {
        Gateway gateway = new Gateway(
                settings, guards::snapshot, services.credentials(), services.callouts(), guards, approvals, recorder);
        guards.onChange(gateway::applyPolicy);
        return gateway;
    }
}
