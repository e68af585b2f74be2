package dev.toolgate.manifest;

import com.google.common.base.Ascii;
import dev.toolgate.manifest.syntax.Spelling;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The kinds of object that Toolgate reads. */
public enum Kind {
    POD("Pod", "v1"),
    SECRET("Secret", "v1"),
    CONFIG_MAP("ConfigMap", "v1"),
    SERVICE("Service", "v1"),
    ENDPOINT_SLICE("EndpointSlice", "discovery.k8s.io/v1"),
    SECURITY_PROFILE("SecurityProfile", Kind.KRUISE),
    GLOBAL_SECURITY_PROFILE("GlobalSecurityProfile", Kind.KRUISE),
    TRAFFIC_POLICY("TrafficPolicy", Kind.KRUISE),
    GLOBAL_TRAFFIC_POLICY("GlobalTrafficPolicy", Kind.KRUISE),
    SANDBOX("Sandbox", Kind.KRUISE),
    TOOL_GUARD("ToolGuard", Kind.TOOLGATE),
    GLOBAL_TOOL_GUARD("GlobalToolGuard", Kind.TOOLGATE);

    private static final String KRUISE = "agents.kruise.io/v1alpha1";
    private static final String TOOLGATE = "toolgate.dev/v1alpha1";
    private static final List<String> NAMES =
            Stream.of(values()).map(Kind::toString).toList();
    private static final Pattern POLICY_WORD = Pattern.compile("(?i)security|profile|polic|guard");

    private final String spelling;
    private final String apiVersion;

    Kind(String spelling, String apiVersion) {
        this.spelling = spelling;
        this.apiVersion = apiVersion;
    }

    public String apiVersion() {
        return apiVersion;
    }

    /** Whether it is a profile, a traffic policy or a guard: the kinds whose status the gateway writes. */
    public boolean isPolicy() {
        return isPolicyGroup(apiVersion) && this != SANDBOX;
    }

    public boolean isGlobal() {
        return spelling.startsWith("Global");
    }

    @Override
    public String toString() {
        return spelling;
    }

    /** The kind that was meant, even if misspelt; null for another project's kind or none that is close. */
    public static @Nullable Kind meant(String kind, String apiVersion) {
        String name = Spelling.nearest(kind, NAMES);
        if (name == null) {
            return null;
        }
        Kind meant = values()[NAMES.indexOf(name)];
        // Other projects have a TrafficPolicy of their own.
        boolean profile = meant == SECURITY_PROFILE || meant == GLOBAL_SECURITY_PROFILE;
        boolean ours = group(apiVersion).equals(group(meant.apiVersion)) || isPolicyGroup(apiVersion);
        return !profile && apiVersion.contains(".") && !ours ? null : meant;
    }

    /** Whether an unknown kind, such as SecurityPolicy, was surely written as a policy for this gateway. */
    public static boolean soundsLikePolicy(String kind, String apiVersion) {
        return isPolicyGroup(apiVersion) && POLICY_WORD.matcher(kind).find();
    }

    public static List<String> names() {
        return NAMES;
    }

    private static boolean isPolicyGroup(String apiVersion) {
        String group = group(apiVersion);
        return group.contains("kruise")
                || group.contains("toolgate")
                || Spelling.nearest(group, List.of("agents.kruise.io", "toolgate.dev")) != null;
    }

    private static String group(String apiVersion) {
        return Ascii.toLowerCase(apiVersion).split("/", -1)[0];
    }
}
