package dev.toolgate.sandbox.doctor;

import static dev.toolgate.sandbox.doctor.Check.Question.CA;
import static dev.toolgate.sandbox.doctor.Check.Question.IDENTITY;
import static dev.toolgate.sandbox.doctor.Check.Question.POLICY;
import static dev.toolgate.sandbox.doctor.Check.Question.TOOL;

import dev.toolgate.client.Endpoint;
import dev.toolgate.enforce.RejectedException;
import dev.toolgate.net.Addresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Collectors;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** A route to the endpoint that is known to pass through the gateway. It runs the checks that need the gateway. */
final class GatewayRoute {
    private static final String SEE_LOG = "Look for this sandbox's last lines in the gateway's decision log.";

    private final Endpoint endpoint;
    private final InetSocketAddress address;
    private final boolean proxied;
    private final Duration timeout;
    private final JsonNode diagnosis;

    /** @throws IOException if the gateway gives no diagnosis for this caller */
    GatewayRoute(Endpoint endpoint, InetSocketAddress address, boolean proxied, Duration timeout) throws IOException {
        this.endpoint = endpoint;
        this.address = address;
        this.proxied = proxied;
        this.timeout = timeout;
        try (Probe probe = new Probe(address, timeout)) {
            ProbeReply reply = probe.queryGateway(proxied, endpoint);
            if (reply.status() != 200) {
                throw new IOException(reply.body().strip() + " (" + reply + ")");
            }
            diagnosis = JsonMapper.shared().readTree(reply.body());
        } catch (JacksonException e) {
            throw new IOException("its answer is not JSON", e);
        }
    }

    /** The addresses that the gateway resolves the host to. A sandbox with no DNS may still reach them directly. */
    List<InetAddress> addresses() {
        return diagnosis
                .path("addresses")
                .valueStream()
                .map(text -> Addresses.parse(text.asString("")))
                .toList();
    }

    Check identity() {
        String source = text("source");
        if (!diagnosis.has("pod")) {
            return IDENTITY.fail(
                    "Nobody: " + source + " does not belong to exactly one known Pod.",
                    "Give one Pod that address in status.podIP, and let no NAT stand before the gateway.");
        }
        String labels = diagnosis
                .path("labels")
                .propertyStream()
                .map(label -> label.getKey() + "=" + label.getValue().asString(""))
                .collect(Collectors.joining(", "));
        return IDENTITY.ok("The Pod %s/%s at %s, with %s."
                .formatted(text("namespace"), text("pod"), source, labels.isEmpty() ? "no labels" : labels));
    }

    Check trust(Map<String, String> environment) {
        if (!endpoint.isTls() || !is("inspected")) {
            return CA.skipped("The gateway presents no certificate for this URL.");
        }
        try (Probe probe = new Probe(address, timeout)) {
            return TrustStores.judge(secure(probe), environment);
        } catch (IOException e) {
            return CA.fail("TLS with the gateway failed: " + RejectedException.rootMessage(e), SEE_LOG);
        }
    }

    Check policy() {
        if (diagnosis.has("reason")) {
            String why = text("reason");
            return text("result").equals("blocked")
                    ? POLICY.warn(
                            "The gateway refuses every call to it (" + why + ").",
                            "If the sandbox needs this server, change the policy or flag behind that reason.")
                    : POLICY.fail("The gateway cannot tell (" + why + ").", "Check the URL and the gateway's DNS.");
        }
        if (is("toolPolicy")) {
            return POLICY.ok("Yes.");
        }
        return POLICY.fail(
                is("inspected") ? "It is inspected, but no tool policy applies." : "No: its TLS is relayed unread.",
                "Select this Pod's labels with a SecurityProfile whose mcpToolPolicy rule matches this host, port and"
                        + " path, with no bypass or TLS passthrough before it.");
    }

    Check madeUpTool() {
        if (!is("inspected")) {
            return TOOL.skipped("The gateway would not read the call, so none was sent.");
        }
        String tool = "toolgate_doctor_" + UUID.randomUUID().toString().replace("-", "");
        String call = "{\"jsonrpc\":\"2.0\",\"id\":1,\"method\":\"tools/call\",\"params\":{\"name\":\"" + tool
                + "\",\"arguments\":{}}}";
        try (Probe probe = new Probe(address, timeout)) {
            if (endpoint.isTls()) {
                secure(probe);
            }
            ProbeReply reply = probe.post(
                    proxied && !endpoint.isTls() ? endpoint.url() : endpoint.target(), endpoint.authority(), call);
            if (reply.isDenial()) {
                return TOOL.ok("Yes (" + reply + ").");
            }
            return TOOL.fail(
                    (reply.fromGateway() ? "No: it failed to carry " : "No: the server answered ") + tool + " (" + reply
                            + ").",
                    "Make the tool policy an allow-list: name the allowed tools, with defaultAction: deny.");
        } catch (IOException e) {
            return TOOL.fail("No refusal came: " + RejectedException.rootMessage(e), SEE_LOG);
        }
    }

    private List<X509Certificate> secure(Probe probe) throws IOException {
        if (proxied) {
            ProbeReply reply = probe.connect(endpoint.authority());
            if (reply.status() != 200) {
                throw new IOException("CONNECT got " + reply);
            }
        }
        return probe.startTls(endpoint.authority());
    }

    private String text(String field) {
        return diagnosis.path(field).asString("");
    }

    private boolean is(String field) {
        return diagnosis.path(field).asBoolean(false);
    }
}
