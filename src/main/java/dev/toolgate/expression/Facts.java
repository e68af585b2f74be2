package dev.toolgate.expression;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * What an expression can read.
 *
 * @param inputs null when a ConfigMap is missing, which fails only the expressions that read inputs
 */
public record Facts(
        Request request,
        Pod pod,
        Origin origin,
        @Nullable Map<String, Map<String, String>> inputs,
        @Nullable Credential credential,
        @Nullable Outcome outcome) {

    /** Each of {@code headers} has its name in lower case, and its last value. */
    public record Request(
            String host,
            int port,
            String path,
            String method,
            String scheme,
            Map<String, String> headers,
            Map<String, List<String>> query) {}

    public record Pod(String name, String namespace, String ip, Map<String, String> labels) {}

    /** Where the expression was written. */
    public record Origin(String profileName, String profileNamespace, String rule) {}

    /** A token, and the header that it goes into as the sandbox sent it. */
    public record Credential(String token, String headerName, String headerValue) {
        @Override
        public String toString() {
            return "Credential[for " + headerName + "]";
        }
    }

    /** The parts of the request that the rule matched on. */
    public record Matched(
            String host,
            String method,
            String path,
            int port,
            Map<String, String> headers,
            Map<String, String> queryParams) {}

    /** What became of the request. Its {@code status} is 0 if the origin never answered. */
    public record Outcome(
            String result,
            int status,
            Matched matched,
            String mcpMethod,
            String tool,
            String decisionId,
            String reason) {}

    public Facts withCredential(Credential credential) {
        return new Facts(request, pod, origin, inputs, credential, outcome);
    }

    public Facts withOutcome(Outcome outcome) {
        return new Facts(request, pod, origin, inputs, credential, outcome);
    }
}
