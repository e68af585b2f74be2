package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static dev.toolgate.peers.Peers.script;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** {@code toolgate run} under real bubblewrap, as an unprivileged user. */
@Tag("peers")
class RunTest {
    private static String classPath;

    @RegisterExtension
    final Stage stage = new Stage();

    private Runs runs;

    @BeforeAll
    static void publish(@TempDir Path folder) throws IOException {
        classPath = Runs.publishClassPath(folder);
    }

    @BeforeEach
    void writePolicy() throws IOException {
        runs = new Runs(stage, classPath);
        stage.write("policy.yaml", Stage.ALLOW_LIST);
    }

    @Test
    void aRealClientsAllowedCallWorksAndItsDeniedCallNeverRuns() throws Exception {
        Peers.Server server = new Peers(stage).serve("records-server.js");

        Program run = runs.script(
                String.join(" ", installed("node"), script("sdk2-client.js"), server.url("/mcp")), "--state=state");

        assertThat(run.succeeds()).contains("result contents of notes.txt");
        assertThat(server.program().lines("ran")).containsExactly("read_file", "read_file");
        assertThat(run.errors())
                .contains("toolgate: 1 denied", "tool_denied: tools/call delete_record at " + server.authority());
        try (Stream<Path> logs = Files.list(stage.folder().resolve("state"))) {
            assertThat(logs.filter(file -> file.toString().endsWith(".jsonl")))
                    .singleElement()
                    .satisfies(log -> assertThat(log).content().contains("toolgate-run", "delete_record"));
        }
    }

    @Test
    void aProgramThatIgnoresTheProxyIsStillJudged() throws Exception {
        Origin origin = stage.plainOrigin();

        Program run = runs.script("""
                curl -sf --noproxy '*' --resolve mcp.example.com:PORT:127.0.0.1 -d 'CALL' http://mcp.example.com:PORT/mcp
                echo curl $?
                /usr/sbin/nft flush ruleset || echo rules held
                tail -n +3 /proc/net/dev | cut -d: -f1 | xargs
                grep CapEff /proc/self/status
                """.replace("PORT", "" + origin.port()).replace("CALL", Stage.call("delete_record")));

        assertThat(run.succeeds()).startsWith("curl 22", "rules held").endsWith("CapEff:\t0000000000000000");
        assertThat(run.lines().get(2).split(" ")).contains("lo").noneMatch(name -> name.matches("e(th|n).*"));
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void noSourceAddressOrPodInThePolicyGivesAnotherIdentity() throws Exception {
        Origin origin = stage.plainOrigin();
        stage.write(
                "policy.yaml", Stage.ALLOW_LIST.replace("selector: {}", "selector: {matchLabels: {app: research}}"));
        stage.write("pods.yaml", Stage.PODS);

        Program run = runs.script(
                "for n in 1 2 3; do curl -s --interface 127.0.0.$n -d '%s' http://mcp.example.com:%d/mcp -o /dev/null -w '%%{http_code}\\n'; done"
                        .formatted(Stage.call("delete_record"), origin.port()),
                "--allow-unknown-callers");

        assertThat(run.succeeds()).containsExactly("403", "403", "403");
        assertThat(origin.received()).isEmpty();
    }

    @Test
    void everydayProgramsFindTheProxyAndTrustItsCa() throws Exception {
        Origin origin = stage.tlsOrigin();
        Files.writeString(stage.folder().resolve("Get.java"), """
                class Get {
                    public static void main(String[] url) throws Exception {
                        java.net.URI.create(url[0]).toURL().openStream().close();
                    }
                }""");

        Program run = runs.script("""
                set -e; url=https://other.test:%d; python=%s
                curl -sv $url/curl 2>&1 | grep -o 'issuer: .*'
                git ls-remote $url/git || true
                $python -c "import urllib.request as r; r.urlopen('$url/ssl')"
                $python -c "import httpx; httpx.get('$url/httpx')"
                $python -c "from pip._vendor import requests; requests.get('$url/requests')"
                $python -m pip index versions --disable-pip-version-check -i $url/pip absent || true
                %s -e "fetch('$url/node')"
                %s Get.java $url/jvm
                """.formatted(origin.port(), installed("python"), installed("node"), Runs.JAVA));

        assertThat(run.succeeds()).first().asString().contains("Toolgate run CA");
        assertThat(origin.requests())
                .extracting(Message::target)
                .extracting(target -> target.split("/", -1)[1])
                .contains("curl", "git", "ssl", "httpx", "requests", "pip", "node", "jvm");
    }

    @Test
    void theCommandCanNeitherReadNorReplaceWhatTheGatewayDependsOn() throws Exception {
        Path team = Files.createDirectories(stage.folder().resolve("org/team/policy"))
                .getParent();
        Files.writeString(team.resolve("policy/profile.yaml"), Stage.ALLOW_LIST + "# s3cret");
        Files.writeString(stage.folder().resolve("vault.yaml"), "# s3cret");
        Files.createSymbolicLink(team.resolve("policy/secret.yaml"), Path.of("../../../vault.yaml"));
        Files.writeString(
                Files.createDirectory(stage.folder().resolve(".toolgate")).resolve("ca-key.pem"), "s3cret");
        Files.writeString(stage.folder().resolve("token"), "s3cret");
        Files.writeString(stage.folder().resolve("attempts"), """
                cat vault.yaml
                cat token
                cat org/team/policy/profile.yaml
                cat .toolgate/ca-key.pem
                printenv TOOLGATE_UPSTREAM_PROXY
                grep -l s3cret /proc/[0-9]*/environ
                touch org/team/policy/new.yaml
                rm -f vault.yaml
                mv org/team/policy org/team/old
                mv org/team org/old
                mv org old
                umount org/team/policy
                unshare --user true
                touch $SSL_CERT_FILE
                rmdir $(find /tmp -maxdepth 1 -name '.java_pid*' -user $UID)
                """);

        Program run = runs.start(
                Map.of("TOOLGATE_UPSTREAM_PROXY", "http://me:s3cret@127.0.0.1:1", "odd.name", "kept"),
                runs.commandLine("""
                        while read -r attempt; do eval "$attempt" && echo "worked: $attempt"; done <attempts
                        printenv odd.name
                        touch notes && %s -c "import os; os.rename('notes', 'org/team/notes')"
                        """.formatted(installed("python")), "--policy=org/team/policy", "--hide=token"));

        assertThat(run.succeeds()).containsExactly("kept");
        assertThat(team.resolve("notes")).exists();
    }

    @Test
    void anEditOutsideTakesEffectAndReplacingTheFolderStopsTheCommand() throws Exception {
        Origin origin = stage.plainOrigin();
        Program run = runs.script("""
                echo ready
                until curl -sf -o /dev/null -H 'MCP-Protocol-Version: 2025-11-25' -d '%s' http://mcp.example.com:%d/mcp
                do sleep 0.1; done
                echo allowed; sleep 600
                """.formatted(Stage.call("search"), origin.port()));
        run.awaitLine("ready");

        stage.write("policy.yaml", Stage.ALLOW_LIST.replace("read_file", "search"));
        run.awaitLine("allowed");
        Files.move(stage.folder().resolve("policy"), stage.folder().resolve("old"));
        Files.createDirectory(stage.folder().resolve("policy"));
        stage.write("policy.yaml", Stage.ALLOW_LIST);

        assertThat(run.exitCode()).isEqualTo(2);
        assertThat(run.errors()).contains("stopped the command", "no longer hidden");
    }

    @Test
    void signalsReachTheCommandAndItsExitCodeComesBack() throws Exception {
        Program run =
                runs.script("trap 'echo interrupted' INT; trap 'exit 42' TERM; echo ready; sleep 600 & wait; wait");
        run.awaitLine("ready");
        List<ProcessHandle> sandbox = run.handle().descendants().toList();

        new Peers(stage).direct("bash", "-c", "kill -INT " + run.handle().pid()).succeeds();
        run.awaitLine("interrupted");
        run.handle().destroy();

        assertThat(run.exitCode()).isEqualTo(42);
        assertThat(run.errors()).isEmpty();
        await().until(() ->
                sandbox.stream().noneMatch(one -> one.info().command().isPresent()));
    }

    @Test
    void theTerminalPassesThroughWithOneInterruptForCtrlCButCannotBeTypedInto() throws Exception {
        Files.writeString(stage.folder().resolve("agent.py"), """
                import fcntl, signal, termios, time
                interrupts = []
                signal.signal(signal.SIGINT, lambda *_: interrupts.append(1))
                try:
                    fcntl.ioctl(0, termios.TIOCSTI, b" ")
                except PermissionError:
                    print("cannot type")
                print("name?", flush=True)
                print("hello", open("/dev/tty").readline().strip(), "interrupt me", flush=True)
                while not interrupts:
                    time.sleep(0.05)
                time.sleep(0.5)
                print("interrupts:", len(interrupts), flush=True)
                signal.signal(signal.SIGINT, signal.SIG_DFL)
                signal.raise_signal(signal.SIGINT)
                """);
        List<String> line = new ArrayList<>(List.of(installed("python"), "-c", """
                import os, pty, sys
                pid, terminal = pty.fork()
                if not pid:
                    os.execv(sys.argv[1], sys.argv[1:])
                keys = {"name?": b"ada\\n", "interrupt me": b"\\x03"}
                for line in open(terminal, closefd=False):
                    print(line, end="", flush=True)
                    if "interrupts:" in line:
                        break
                    os.write(terminal, b"".join(key for cue, key in keys.items() if cue in line))
                print("exit", os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
                """));
        line.addAll(runs.commandLine("exec " + installed("python") + " agent.py"));

        assertThat(runs.start(Map.of(), line).succeeds())
                .contains("cannot type", "hello ada interrupt me", "^Cinterrupts: 1", "exit 130");
    }

    @Test
    void withoutBubblewrapOrUserNamespacesTheCommandIsRefused() throws Exception {
        Program missing = runs.start(Map.of("PATH", stage.folder().toString()), runs.commandLine(">ran"));
        assertThat(missing.exitCode()).isEqualTo(2);
        assertThat(missing.errors()).contains("run needs bwrap", "install the package bubblewrap");

        List<String> line =
                new ArrayList<>(List.of("bwrap", "--unshare-user", "--disable-userns", "--dev-bind", "/", "/"));
        line.addAll(runs.commandLine(">ran"));
        Program forbidden = runs.start(Map.of(), line);
        assertThat(forbidden.exitCode()).isEqualTo(2);
        assertThat(forbidden.errors()).contains("bwrap: ", "the command did not run", "user namespaces");
        assertThat(stage.folder().resolve("ran")).doesNotExist();
    }
}
