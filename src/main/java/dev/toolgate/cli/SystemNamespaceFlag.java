package dev.toolgate.cli;

import static com.google.common.base.Preconditions.checkArgument;

import dev.toolgate.manifest.syntax.Format;
import dev.toolgate.policy.input.EngineOptions;
import picocli.CommandLine.Option;

/** The flag that every command which reads TrafficPolicies has. */
final class SystemNamespaceFlag {
    @Option(
            names = "--system-namespace",
            paramLabel = "NAME",
            description = "Where a TrafficPolicy with an empty selector applies to all namespaces. Default: "
                    + EngineOptions.SYSTEM_NAMESPACE)
    String namespace = EngineOptions.SYSTEM_NAMESPACE;

    EngineOptions applyTo(EngineOptions options) {
        checkArgument(
                Format.NAMESPACE.accepts(namespace), "--system-namespace must be %s", Format.NAMESPACE.description());
        return options.withSystemNamespace(namespace);
    }
}
