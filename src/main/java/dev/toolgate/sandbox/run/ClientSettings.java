package dev.toolgate.sandbox.run;

import dev.toolgate.tls.Trust;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;

/**
 * The environment that leads programs to the gateway and makes them trust it.
 *
 * @param proxyLoopback whether localhost means this machine's, through the gateway, or the sandbox's own
 */
record ClientSettings(Path bundle, Path trustStore, boolean proxyLoopback) {
    private static final String JVM_OPTIONS = "JAVA_TOOL_OPTIONS";

    /** Rewrites this process's environment into the command's. */
    void applyTo(Map<String, String> environment) {
        // A gateway's flags can hold credentials, as --upstream-proxy does.
        environment.keySet().removeIf(name -> name.startsWith("TOOLGATE_"));
        String proxy = "http://" + Handover.HOST + ":" + Handover.PORT;
        Map<String, String> proxies = Map.of(
                "http_proxy", proxy,
                "https_proxy", proxy,
                "all_proxy", proxy,
                "no_proxy", proxyLoopback ? "" : "localhost,127.0.0.1,::1");
        proxies.forEach((name, value) -> {
            environment.put(name, value);
            environment.put(name.toUpperCase(Locale.ROOT), value);
        });
        Trust.BUNDLE_VARIABLES.forEach(name -> environment.put(name, bundle.toString()));
        environment.put("NODE_USE_ENV_PROXY", "1");
        // Of two values for one property, the JVM takes the last.
        environment.merge(JVM_OPTIONS, jvmOptions(), (theirs, ours) -> theirs + " " + ours);
    }

    private String jvmOptions() {
        return String.join(
                " ",
                "-Dhttp.proxyHost=" + Handover.HOST,
                "-Dhttp.proxyPort=" + Handover.PORT,
                "-Dhttps.proxyHost=" + Handover.HOST,
                "-Dhttps.proxyPort=" + Handover.PORT,
                "-Dhttp.nonProxyHosts=" + (proxyLoopback ? "" : "localhost"),
                "-Djavax.net.ssl.trustStore='" + trustStore.toString().replace("'", "'\"'\"'") + "'");
    }
}
