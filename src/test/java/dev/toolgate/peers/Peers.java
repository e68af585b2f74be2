package dev.toolgate.peers;

import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;

/** Starts the programs that {@code .ci/install} provides, and the scripts in {@code src/test/peers}, around a stage. */
final class Peers {
    private static final Path INSTALLED = Path.of(".peers/bin").toAbsolutePath();
    private static final Path SCRIPTS = Path.of("src/test/peers").toAbsolutePath();

    private final Stage stage;

    Peers(Stage stage) {
        this.stage = stage;
    }

    /** A server that is listening on loopback. */
    record Server(Program program, int port) {
        String authority() {
            return Stage.MCP + ":" + port;
        }

        String url(String path) {
            return "https://" + authority() + path;
        }
    }

    static String installed(String name) {
        return Program.installed(name);
    }

    static String script(String name) {
        return SCRIPTS.resolve(name).toString();
    }

    /** Starts a Node server with the origins' certificate, which only the gateway trusts. */
    Server serve(String script) throws IOException {
        Map<String, String> tls = Map.of(
                "TLS_KEY", pem("origin.key", new JcaPKCS8Generator(Stage.ORIGIN_LEAF.key(), null)),
                "TLS_CERT", pem("origin.crt", Stage.ORIGIN_LEAF.chain().get(0)));
        Program program = start(tls, installed("node"), script(script));
        return new Server(program, Integer.parseInt(program.awaitLine("listening")));
    }

    /** Starts a program that knows nothing of the gateway. */
    Program direct(String... command) throws IOException {
        return start(Map.of(), command);
    }

    /** Starts a program as a sandbox would. It trusts the gateway's CA and not the origins', so TLS must be inspected. */
    Program sandboxed(String... command) throws IOException {
        String proxy = "http://127.0.0.1:" + stage.server().proxyAddress().getPort();
        Map<String, String> environment = new HashMap<>();
        environment.put("http_proxy", proxy);
        environment.put("https_proxy", proxy);
        environment.put("NODE_USE_ENV_PROXY", "1");
        for (String name : List.of(
                "CURL_CA_BUNDLE",
                "GIT_SSL_CAINFO",
                "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
                "NODE_EXTRA_CA_CERTS",
                "SSL_CERT_FILE")) {
            environment.put(name, stage.gatewayCa().toString());
        }
        return start(environment, command);
    }

    private Program start(Map<String, String> variables, String... command) throws IOException {
        Map<String, String> environment = new HashMap<>(variables);
        environment.put("PATH", INSTALLED + File.pathSeparator + System.getenv("PATH"));
        environment.put("GIT_CONFIG_NOSYSTEM", "1");
        // Left to itself, npm asks its default registry for news.
        environment.put("npm_config_update_notifier", "false");
        return Program.start(stage, environment, List.of(command));
    }

    private String pem(String name, Object content) throws IOException {
        Path file = stage.folder().resolve(name);
        try (JcaPEMWriter writer = new JcaPEMWriter(Files.newBufferedWriter(file))) {
            writer.writeObject(content);
        }
        return file.toString();
    }
}
