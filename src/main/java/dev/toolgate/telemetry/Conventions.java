package dev.toolgate.telemetry;

import com.google.common.base.Strings;
import dev.toolgate.mcp.JsonRpc;
import dev.toolgate.mcp.McpHeaders;
import dev.toolgate.mcp.ParsedBody;
import dev.toolgate.mcp.SecretScanner;
import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.RuleRef;
import dev.toolgate.policy.decision.Verdict;
import io.opentelemetry.api.common.Attributes;
import io.opentelemetry.api.common.AttributesBuilder;
import java.util.Set;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.json.JsonMapper;

/** One decision in the words of OpenTelemetry's semantic conventions. A caller's text loses its secrets, and is cut. */
final class Conventions {
    private static final int MAX_TEXT = 256;
    private static final int MAX_SEARCHED = 16 * 1024;
    private static final Set<String> HTTP_METHODS =
            Set.of("CONNECT", "DELETE", "GET", "HEAD", "OPTIONS", "PATCH", "POST", "PUT", "QUERY", "TRACE");

    /** The parts of a URI where credentials go: the user, the query and the fragment. */
    private static final Pattern PRIVATE_PARTS = Pattern.compile("(?<=//)[^/?#]*@|[?#].*", Pattern.DOTALL);

    private final AttributesBuilder attributes = Attributes.builder();
    private final DecisionRecord record;
    private final SecretScanner secrets;
    private String name;
    private boolean isMcp;

    Conventions(DecisionRecord record, SecretScanner secrets) {
        this.record = record;
        this.secrets = secrets;
        this.name = record.kind().code();
        attributes.put("client.address", Addresses.text(record.source()));
        put("k8s.namespace.name", record.namespace());
        put("k8s.pod.name", record.pod());
        Authority server = record.destination();
        if (server != null) {
            putText("server.address", server.host().text());
            attributes.put("server.port", server.port());
        }
        if (server != null && server.host().isStdio()) {
            attributes.put("network.transport", "pipe");
        } else if (record.kind() != DecisionRecord.Kind.DNS) {
            attributes.put("network.transport", "tcp");
            http();
        }
        decision(record.decision());
    }

    private void http() {
        String method = record.method();
        if (method != null) {
            boolean known = HTTP_METHODS.contains(method);
            name = known ? method : "HTTP";
            attributes.put("network.protocol.name", "http").put("http.request.method", known ? method : "_OTHER");
            putText("url.scheme", record.scheme());
            putText("url.path", record.path());
        }
        if (record.status() != 0) {
            attributes.put("http.response.status_code", record.status());
        }
    }

    private void decision(Decision decision) {
        attributes
                .put("toolgate.decision.id", record.id())
                .put("toolgate.result", decision.result().code())
                .put("toolgate.reason", decision.reason().code());
        RuleRef rule = decision.rule();
        if (rule != null) {
            put("toolgate.profile", rule.profile());
            put("toolgate.rule", rule.rule());
        }
        if (decision.wouldDeny() != null) {
            put("toolgate.would_deny", decision.wouldDeny().reason().code());
        }
        McpCall call = decision.mcp();
        if (call != null) {
            method(call.method(), "gen_ai.tool.name", call.tool());
        }
    }

    /** Adds what the body said. {@code arguments} are already clean and short. */
    void mcp(ParsedBody.Message message, @Nullable String version, @Nullable String arguments) {
        String method = Strings.nullToEmpty(message.method());
        String subject = message.subject();
        boolean named = "name".equals(McpHeaders.subjectField(method));
        method(method, message.isToolCall() ? "gen_ai.tool.name" : "gen_ai.prompt.name", named ? subject : null);
        if (subject != null && "uri".equals(McpHeaders.subjectField(method))) {
            putText("mcp.resource.uri", PRIVATE_PARTS.matcher(subject).replaceAll(""));
        }
        String id = message.id();
        putText(
                "jsonrpc.request.id",
                id != null && id.startsWith("\"") ? JsonMapper.shared().readValue(id, String.class) : id);
        putText("mcp.protocol.version", version);
        put("gen_ai.tool.call.arguments", arguments);
    }

    private void method(String method, String targetKey, @Nullable String target) {
        isMcp = true;
        name = putText("mcp.method.name", method) + (target == null ? "" : " " + putText(targetKey, target));
        if (method.equals(ParsedBody.Message.TOOLS_CALL)) {
            attributes.put("gen_ai.operation.name", "execute_tool");
        }
    }

    /** Adds how it ended, and returns the {@code error.type} if it failed. The body of an origin's reply is not read. */
    @Nullable
    String outcome(Verdict verdict) {
        Denial denial = verdict instanceof Verdict.Deny deny && record.status() != 0 ? deny.denial() : null;
        Result result = record.decision().result();
        boolean stopped = result == Result.BLOCKED || result == Result.ERROR;
        String error;
        if (denial instanceof Denial.ToolError) {
            error = "tool_error";
        } else if (denial instanceof Denial.RpcError || denial instanceof Denial.HeaderMismatch) {
            error = Integer.toString(denial instanceof Denial.RpcError ? JsonRpc.DENIED : JsonRpc.HEADER_MISMATCH);
            put("rpc.status_code", error);
        } else if (record.status() >= (stopped || isMcp ? 400 : 500)) {
            error = Integer.toString(record.status());
        } else {
            error = stopped ? record.decision().reason().code() : null;
        }
        put("error.type", error);
        return error;
    }

    /** Such as {@code tools/call read_file}, {@code GET}, {@code tunnel} or {@code dns}. */
    String name() {
        return name;
    }

    Attributes attributes() {
        return attributes.build();
    }

    private void put(String key, @Nullable String value) {
        if (value != null) {
            attributes.put(key, value);
        }
    }

    private @Nullable String putText(String key, @Nullable String text) {
        // This runs on an event loop, and a name can be a megabyte. What is searched is much more than what is kept.
        String clean = text == null ? null : secrets.clean(text.substring(0, Math.min(text.length(), MAX_SEARCHED)));
        String kept = clean == null
                ? null
                : Text.printable(clean.length() > MAX_TEXT ? clean.substring(0, MAX_TEXT) + "…" : clean);
        put(key, kept);
        return kept;
    }
}
