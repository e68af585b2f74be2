package dev.toolgate.sandbox.run;

import dev.toolgate.tls.Trust;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * The environment that leads programs to the gateway and makes them trust it.
 *
 * @param scratch the folder for temporary files, if the usual one is read-only
 * @param proxyLoopback whether this machine's loopback may be reached
 */
record ClientSettings(
        Path bundle, Path trustStore, @Nullable Path scratch, boolean proxyLoopback) {
    /** Few clients read a range, so the first addresses are spelt out too. */
    private static final String OWN_HOSTS = "localhost,127.0.0.1,::1,0.0.0.0,127.0.0.0/8,127.0.1.1," + Capture.ADDRESS
            + IntStream.rangeClosed(2, 16).mapToObj(last -> ",127.0.0." + last).collect(Collectors.joining());

    private static final String JVM_OPTIONS = "JAVA_TOOL_OPTIONS";

    /** Rewrites this process's environment into the command's. */
    void applyTo(Map<String, String> environment, boolean captured) {
        // A gateway's flags can hold credentials, as --upstream-proxy does.
        environment.keySet().removeIf(name -> name.startsWith("TOOLGATE_"));
        // Without capture, the proxy is the only way to this machine's loopback.
        boolean ownLoopback = captured || !proxyLoopback;
        String proxy = "http://" + Handover.HOST + ":" + Handover.PORT;
        Map<String, String> proxies = Map.of(
                "http_proxy", proxy,
                "https_proxy", proxy,
                "all_proxy", proxy,
                "no_proxy", ownLoopback ? OWN_HOSTS : "");
        proxies.forEach((name, value) -> {
            environment.put(name, value);
            environment.put(name.toUpperCase(Locale.ROOT), value);
        });
        Trust.BUNDLE_VARIABLES.forEach(name -> environment.put(name, bundle.toString()));
        if (!captured) {
            // Node warns of this in every process, so it is kept for where nothing else works.
            environment.put("NODE_USE_ENV_PROXY", "1");
        }
        if (scratch != null) {
            environment.put("TMPDIR", scratch.toString());
        }
        // Of two values for one property, the JVM takes the last.
        environment.merge(JVM_OPTIONS, jvmOptions(ownLoopback), (theirs, ours) -> theirs + " " + ours);
    }

    private String jvmOptions(boolean ownLoopback) {
        return String.join(
                " ",
                "-Dhttp.proxyHost=" + Handover.HOST,
                "-Dhttp.proxyPort=" + Handover.PORT,
                "-Dhttps.proxyHost=" + Handover.HOST,
                "-Dhttps.proxyPort=" + Handover.PORT,
                "-Dhttp.nonProxyHosts=" + (ownLoopback ? "localhost|127.*|[::1]|0.0.0.0|" + Capture.ADDRESS : ""),
                "-Djavax.net.ssl.trustStore=" + quoted(trustStore)
                        + (scratch == null ? "" : " -Djava.io.tmpdir=" + quoted(scratch)));
    }

    /** As one word, for a shell or for the JVM's options. */
    static String quoted(Path path) {
        return "'" + path.toString().replace("'", "'\"'\"'") + "'";
    }
}
