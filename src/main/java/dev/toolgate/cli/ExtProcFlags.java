package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.extproc.ExtProcServer;
import dev.toolgate.proxy.Gateway;
import dev.toolgate.tls.MutualTls;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The flags for serving an Envoy. */
final class ExtProcFlags {
    @Option(
            names = "--ext-proc-listen",
            paramLabel = "ADDR:PORT",
            description = "Serves Envoy's ext_proc filter, and gRPC health. Whoever connects can name any Pod.")
    @Nullable
    InetSocketAddress listen;

    @Option(
            names = "--ext-proc-cert",
            paramLabel = "FILE",
            description = "That listener's certificate, in PEM, for mutual TLS.")
    @Nullable
    Path certificate;

    @Option(names = "--ext-proc-key", paramLabel = "FILE", description = "That listener's key, in PEM.")
    @Nullable
    Path key;

    @Option(
            names = "--ext-proc-client-ca",
            paramLabel = "FILE",
            description = "The CAs of Envoy's certificate, in PEM.")
    @Nullable
    Path clientCa;

    /** Null without the flag, in which case no class of gRPC is loaded. */
    @Nullable
    ExtProcServer start(Gateway gateway, Duration callerWait) throws IOException {
        MutualTls tls = certificate == null || key == null || clientCa == null
                ? null
                : new MutualTls(certificate, key, clientCa);
        checkArgument(
                (tls != null && listen != null) || (certificate == null && key == null && clientCa == null),
                "--ext-proc-cert, --ext-proc-key and --ext-proc-client-ca go together, and with --ext-proc-listen");
        return listen == null ? null : new ExtProcServer(listen, tls, gateway.sharedParts(), callerWait);
    }
}
