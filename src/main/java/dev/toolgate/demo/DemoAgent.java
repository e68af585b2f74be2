package dev.toolgate.demo;

import dev.toolgate.net.Authority;
import dev.toolgate.tls.Trust;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/** Plays the sandbox: an ordinary HTTP client that knows the gateway as its proxy and trusts only its CA. */
final class DemoAgent {
    private static final Duration TIMEOUT = Duration.ofSeconds(30);
    private static final List<Map.Entry<String, String>> HEADERS = List.of(
            Map.entry("Content-Type", "application/json"),
            Map.entry("Accept", "application/json, text/event-stream"),
            Map.entry("MCP-Protocol-Version", "2025-11-25"));

    /** A call of a tool that takes the path of a document. */
    record Call(String tool, String path) {
        String json() {
            ObjectNode call = JsonMapper.shared().createObjectNode();
            call.put("jsonrpc", "2.0").put("id", 1).put("method", "tools/call");
            call.putObject("params").put("name", tool).putObject("arguments").put("path", path);
            return call.toString();
        }
    }

    private final InetSocketAddress proxy;
    private final Path caFile;
    private final URI url;
    private final HttpClient client;

    DemoAgent(InetSocketAddress proxy, Path caFile, URI url) throws IOException {
        this.proxy = proxy;
        this.caFile = caFile;
        this.url = url;
        this.client = HttpClient.newBuilder()
                .proxy(ProxySelector.of(proxy))
                .sslContext(Trust.clientContext(caFile))
                .build();
    }

    HttpResponse<String> send(Call call) throws IOException, InterruptedException {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(url).timeout(TIMEOUT).POST(HttpRequest.BodyPublishers.ofString(call.json()));
        HEADERS.forEach(header -> request.header(header.getKey(), header.getValue()));
        return client.send(request.build(), HttpResponse.BodyHandlers.ofString());
    }

    /** The same call as a shell command. The empty {@code --noproxy} overrules a {@code NO_PROXY} variable. */
    String curl(Call call) {
        String headers = HEADERS.stream()
                .map(header -> "-H " + quoted(header.getKey() + ": " + header.getValue()))
                .collect(Collectors.joining(" "));
        return String.join(
                " \\\n    ",
                "curl -i " + url + " --proxy http://" + Authority.of(proxy) + " --noproxy ''",
                "--cacert " + quoted(caFile.toString()),
                headers,
                "-d " + quoted(call.json()));
    }

    static String quoted(String word) {
        return "'" + word.replace("'", "'\\''") + "'";
    }
}
