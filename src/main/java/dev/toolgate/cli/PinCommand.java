package dev.toolgate.cli;

import com.google.common.base.Throwables;
import dev.toolgate.client.Catalogue;
import dev.toolgate.client.Endpoint;
import dev.toolgate.client.ProxySetting;
import dev.toolgate.mcp.McpVersions;
import dev.toolgate.net.Text;
import dev.toolgate.tls.Trust;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
        name = "pin",
        description = "Prints the digest of each tool that an MCP server lists, for a ToolGuard's pin. Follows"
                + " HTTPS_PROXY, HTTP_PROXY and NO_PROXY.",
        footer = {"", "Example:", "  toolgate pin https://mcp.example.com/mcp --header \"Authorization: Bearer $TOKEN\""
        })
@SuppressWarnings("NullAway.Init") // picocli fills it in
final class PinCommand implements Callable<Integer> {

    @ParentCommand
    Toolgate parent;

    @Spec
    CommandSpec spec;

    @Parameters(paramLabel = "URL", description = "The server's Streamable HTTP endpoint.")
    String url;

    @Option(names = "--header", paramLabel = "'NAME: VALUE'", description = "Sent with each request. Repeatable.")
    List<String> headers = new ArrayList<>();

    @Option(names = "--ca", paramLabel = "FILE", description = "PEM certificates to trust instead of the system's.")
    @Nullable
    Path ca;

    @Option(
            names = "--mcp-version",
            paramLabel = "VERSION",
            description = "The revision that the agents speak. Default: the newest that the server does.")
    @Nullable
    String version;

    @Option(names = "--output", paramLabel = "FORMAT", description = "text (the default) or json.")
    Output output = Output.TEXT;

    @Option(
            names = "--timeout",
            paramLabel = "TIME",
            defaultValue = "60s",
            description = "How long the whole listing may take. Default: ${DEFAULT-VALUE}")
    Duration timeout;

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (version != null && !McpVersions.KNOWN.contains(version)) {
            throw new IllegalArgumentException("--mcp-version must be one of " + String.join(", ", McpVersions.KNOWN));
        }
        Catalogue catalogue = fetch(Endpoint.parse(url), parent.environment);
        PrintWriter out = spec.commandLine().getOut();
        if (output == Output.JSON) {
            out.println(Output.json(catalogue));
        } else {
            catalogue.tools().forEach(tool -> out.println(tool.pin() + "  " + Text.printable(tool.name())));
            spec.commandLine()
                    .getErr()
                    .println("Tools listed in MCP " + catalogue.mcpVersion() + ": "
                            + catalogue.tools().size());
        }
        return 0;
    }

    /** On a thread of its own, as the client's time limit does not cover a reply's body. */
    private Catalogue fetch(Endpoint server, Map<String, String> environment) throws IOException, InterruptedException {
        HttpRequest.Builder request = request();
        HttpClient.Builder client = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
        client.sslContext(ca == null ? Trust.systemClientContext() : Trust.clientContext(ca));
        ProxySetting.of(server, environment).filter(proxy -> !proxy.exempt()).ifPresent(proxy -> {
            client.proxy(ProxySelector.of(InetSocketAddress.createUnresolved(
                    proxy.authority().host().text(), proxy.authority().port())));
            if (proxy.authorization() != null) {
                // By default the JDK keeps a password out of CONNECT.
                System.setProperty("jdk.http.auth.tunneling.disabledSchemes", "");
                request.header("Proxy-Authorization", proxy.authorization());
            }
        });
        FutureTask<Catalogue> task = new FutureTask<>(() -> Catalogue.fetch(client.build(), server, request, version));
        Thread thread = new Thread(task, "toolgate-pin");
        thread.setDaemon(true);
        thread.start();
        try {
            return task.get(timeout.toMillis(), TimeUnit.MILLISECONDS);
        } catch (TimeoutException e) {
            task.cancel(true);
            throw new IOException(server.authority() + " did not finish its list in time (--timeout)", e);
        } catch (ExecutionException e) {
            Throwables.throwIfInstanceOf(Throwables.getCausalChain(e).get(1), IOException.class);
            throw new IllegalStateException(e);
        }
    }

    private HttpRequest.Builder request() {
        HttpRequest.Builder request = HttpRequest.newBuilder();
        for (String header : headers) {
            int colon = header.indexOf(':');
            try {
                request.header(
                        header.substring(0, Math.max(colon, 0)),
                        header.substring(colon + 1).strip());
            } catch (IllegalArgumentException e) {
                // Its message quotes the value, which may be a key.
                throw new IllegalArgumentException(
                        "--header must be 'NAME: VALUE', and not Host or a header of the connection", e);
            }
        }
        return request;
    }
}
