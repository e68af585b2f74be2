package dev.toolgate.cli;

import dev.toolgate.policy.DestinationGuard;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.source.FileSource;
import dev.toolgate.source.InvalidPolicyException;
import java.io.IOException;
import picocli.CommandLine.Mixin;

/** The policy as a gateway with the same flags would hold it, loaded once. */
final class PolicyFlags {
    @Mixin
    EngineFlags engine = new EngineFlags();

    Snapshot load() throws IOException, InvalidPolicyException {
        DestinationGuard guard = new DestinationGuard(engine.allowedDestinations, listener -> false);
        try (FileSource source = FileSource.open(engine.policy, engine.options(), guard)) {
            return source.snapshot();
        }
    }
}
