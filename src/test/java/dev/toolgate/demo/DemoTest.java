package dev.toolgate.demo;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.net.Addresses;
import dev.toolgate.net.Authority;
import dev.toolgate.tls.Trust;
import io.modelcontextprotocol.client.McpClient;
import io.modelcontextprotocol.client.McpSyncClient;
import io.modelcontextprotocol.client.transport.HttpClientStreamableHttpTransport;
import io.modelcontextprotocol.spec.McpSchema;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProxySelector;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.http.HttpClient;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DemoTest {
    private final StringWriter output = new StringWriter();
    private final AtomicReference<Path> state = new AtomicReference<>();

    @Test
    void aGatewayThatEnforcesNothingFailsTheDemo() {
        int exit = Demo.run(
                flags -> {
                    state.set(Files.createDirectory(value(flags, "--state")));
                    Files.copy(value(flags, "--upstream-ca"), state.get().resolve("ca.pem"));
                    Files.createFile(state.get().resolve("decisions.jsonl"));
                    return new OpenProxy();
                },
                true,
                new PrintWriter(output));

        assertThat(exit).isEqualTo(1);
        assertThat(output.toString()).containsSubsequence("itself received", "tools/call delete_record", "FAILED");
        assertThat(state.get().getParent()).doesNotExist();
    }

    @Test
    void aGatewayThatCannotStartIsReportedAndLeavesNoFiles() {
        int exit = Demo.run(
                flags -> {
                    state.set(value(flags, "--state"));
                    throw new IOException("no ports left");
                },
                false,
                new PrintWriter(output));

        assertThat(exit).isEqualTo(1);
        assertThat(output.toString()).contains("no ports left");
        assertThat(state.get().getParent()).doesNotExist();
    }

    @Test
    void theOfficialClientCanUseTheDemosServer(@TempDir Path folder) throws IOException {
        try (DemoServer server = new DemoServer();
                OpenProxy proxy = new OpenProxy();
                McpSyncClient client = McpClient.sync(HttpClientStreamableHttpTransport.builder(
                                        server.url().toString())
                                .clientBuilder(HttpClient.newBuilder()
                                        .proxy(ProxySelector.of(proxy.proxyAddress()))
                                        .sslContext(Trust.clientContext(
                                                Files.writeString(folder.resolve("ca.pem"), server.caPem()))))
                                .build())
                        .build()) {
            client.initialize();
            assertThat(client.listTools().tools())
                    .extracting(McpSchema.Tool::name)
                    .containsExactly("read_file", "search_docs", "delete_record");
            assertThat(call(client, "search_docs", "query", "launch")).contains("notes.txt");
            assertThat(call(client, "delete_record", "path", "notes.txt")).contains("Deleted");
            assertThat(call(client, "read_file", "path", "notes.txt")).contains("no such document");
            assertThat(server.received()).containsSubsequence("initialize", "tools/list", "tools/call delete_record");
        }
    }

    private static String call(McpSyncClient client, String tool, String parameter, String argument) {
        return client.callTool(McpSchema.CallToolRequest.builder(tool)
                        .arguments(Map.of(parameter, argument))
                        .build())
                .content()
                .toString();
    }

    private static Path value(List<String> flags, String flag) {
        return Path.of(flags.get(flags.indexOf(flag) + 1));
    }

    /** Relays every CONNECT to the same port on loopback. */
    private static final class OpenProxy implements Demo.Running {
        private final InetAddress loopback = Addresses.parse(DemoServer.ADDRESS);
        private final ServerSocket listener = new ServerSocket(0, 0, loopback);
        private final ExecutorService threads = Executors.newCachedThreadPool();

        OpenProxy() throws IOException {
            threads.submit(this::relay);
        }

        private long relay() throws IOException {
            try (Socket caller = listener.accept()) {
                threads.submit(this::relay);
                List<String> head = new BufferedReader(new InputStreamReader(caller.getInputStream(), US_ASCII))
                        .lines()
                        .takeWhile(line -> !line.isEmpty())
                        .toList();
                try (Socket origin = new Socket(
                        loopback, Authority.parse(head.get(0).split(" ", -1)[1]).port())) {
                    caller.getOutputStream().write("HTTP/1.1 200 OK\r\n\r\n".getBytes(US_ASCII));
                    threads.submit(() -> caller.getInputStream().transferTo(origin.getOutputStream()));
                    return origin.getInputStream().transferTo(caller.getOutputStream());
                }
            }
        }

        @Override
        public InetSocketAddress adminAddress() {
            throw new UnsupportedOperationException("this proxy has no admin listener");
        }

        @Override
        public InetSocketAddress proxyAddress() {
            return (InetSocketAddress) listener.getLocalSocketAddress();
        }

        @Override
        public void close() throws IOException {
            listener.close();
            threads.shutdown();
        }
    }
}
