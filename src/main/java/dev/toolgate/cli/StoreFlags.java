package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.state.MarkStore;
import dev.toolgate.state.SqliteStateStore;
import dev.toolgate.state.ValkeyAddress;
import dev.toolgate.state.ValkeyStateStore;
import dev.toolgate.tls.Trust;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags that choose a store which replicas share. */
final class StoreFlags {
    @Option(
            names = "--state-store",
            paramLabel = "URL",
            description =
                    "Keeps rate limits, pins and marks in valkey://HOST:PORT, or valkeys:// for TLS. Default: in --state")
    @Nullable
    String url;

    @Option(names = "--state-store-password-file", paramLabel = "FILE", description = "Holds the store's password.")
    @Nullable
    Path passwordFile;

    @Option(
            names = "--state-store-ca",
            paramLabel = "FILE",
            description = "Certificates to trust for the store instead of the system's.")
    @Nullable
    Path ca;

    boolean isShared() {
        return url != null;
    }

    /** The shared store, or else the one in that folder. */
    MarkStore open(@Nullable Path folder) throws IOException {
        if (url == null) {
            checkArgument(
                    passwordFile == null && ca == null,
                    "--state-store-password-file and --state-store-ca go with --state-store");
            return new SqliteStateStore(folder, InstantSource.system());
        }
        ValkeyAddress address = ValkeyAddress.parse(url);
        checkArgument(ca == null || address.tls(), "--state-store-ca goes with valkeys://, which is TLS");
        if (passwordFile != null) {
            String password = Files.readString(passwordFile).strip();
            checkArgument(!password.isEmpty(), "%s holds no password", passwordFile);
            address = address.withPassword(password);
        }
        checkArgument(
                address.user() == null || address.password() != null,
                "--state-store names a user, but has no password");
        return new ValkeyStateStore(
                address, !address.tls() ? null : ca == null ? Trust.systemClientContext() : Trust.clientContext(ca));
    }
}
