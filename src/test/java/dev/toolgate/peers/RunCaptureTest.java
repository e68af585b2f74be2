package dev.toolgate.peers;

import static dev.toolgate.peers.Peers.installed;
import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.analysis.learn.Learner;
import dev.toolgate.analysis.learn.PodSelection;
import dev.toolgate.audit.LogReader;
import dev.toolgate.policy.Snapshot;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.stage.Message;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Program;
import dev.toolgate.stage.Stage;
import java.io.IOException;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Assertions;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;

/** What works outside {@code toolgate run} works inside, and does no harm there. */
@Tag("peers")
class RunCaptureTest {
    private static final String NAMED_HOSTS = """
            {apiVersion: agents.kruise.io/v1alpha1, kind: TrafficPolicy, metadata: {name: hosts, namespace: agents},
              spec: {selector: {}, egress: {rules: [{action: allow, to: [{fqdn: "*.test"}, {fqdn: mcp.example.com}, {fqdn: localhost}]}]}}}
            """;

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
    void programsWithNoEnvironmentAreJudgedAndTheLogIsEnoughToLearnFrom() throws Exception {
        stage.write("hosts.yaml", NAMED_HOSTS);
        stage.write(
                "typo.yaml",
                Stage.ALLOW_LIST
                        .replace("name: profile", "name: typo")
                        .replace("selector: {}", "selector: {matchLabels: {app: reserch}}"));
        Origin origin = stage.tlsOrigin();
        Origin greeter = stage.plainOrigin().onAccept(wire -> wire.send("SSH-2.0-test\n"));
        Program run = runs.script(
                """
                url=https://other.test:%d
                env -i curl -s $url/curl >&2
                env -i %s -c "import httpx; httpx.get('$url/httpx')"
                env -i %s -e "fetch('$url/node').then(() => console.log(process.execPath))"
                env -i curl -s -d '%s' -w '\\n' https://mcp.example.com:%1$d/mcp -H 'MCP-Protocol-Version: 2025-11-25'
                head -1 </dev/tcp/other.test/%d
                getent ahostsv4 secret.example.org || echo no such name
                """.formatted(
                                origin.port(),
                                installed("python"),
                                installed("node"),
                                Stage.call("delete_record"),
                                greeter.port()),
                "--state=state",
                "--name=job");

        assertThat(run.succeeds())
                .containsExactly(
                        Path.of(installed("node")).toRealPath().toString(),
                        "tool not allowed",
                        "SSH-2.0-test",
                        "no such name");
        assertThat(origin.requests()).extracting(Message::target).containsExactly("/curl", "/httpx", "/node");
        assertThat(run.errors())
                .contains("lookup_denied: secret.example.org", "agents/typo selects nothing")
                .doesNotContain("UNDICI", "agents/hosts selects");

        Learner learner = new Learner(new PodSelection(
                List.of(),
                Map.of(),
                Snapshot.of(List.of(), EngineOptions.DEFAULTS, new BlockedAddresses(List.of(), address -> false))));
        try (Stream<Path> logs = Files.list(stage.folder().resolve("state"))) {
            LogReader.read(logs.filter(log -> log.toString().endsWith(".jsonl")).toList(), learner, Assertions::fail);
        }
        assertThat(learner.lesson("learnt").yaml())
                .contains("\"app\": \"research\"", "namespace: \"agents\"", "other.test", "job");
    }

    @Test
    void theCommandsOwnServerComesBeforeTheMachinesAndAPortThatNobodyHasIsRefused() throws Exception {
        Origin origin = stage.plainOrigin();
        Program run = runs.script("""
                curl -s -w '\\n' localhost:%d/machine
                curl -s localhost:1; echo $?
                mkdir www; echo own >www/x; %s -m http.server -d www %1$d >/dev/null 2>&1 &
                until curl -s 127.0.0.1:%1$d/x | grep -q own; do sleep 0.1; done
                for host in localhost 0.0.0.0 127.0.0.2; do curl -s $host:%1$d/x; done
                echo ready
                until [[ -s port ]] && curl -sf localhost:$(<port)/late; do sleep 0.1; done; echo
                """.formatted(origin.port(), installed("python")));
        run.awaitLine("ready");
        Files.writeString(
                stage.folder().resolve("port"), "" + stage.plainOrigin().port());

        assertThat(run.succeeds()).containsExactly("ok", "7", "own", "own", "own", "ready", "ok");
    }

    @Test
    void aCommitKeepsTheTrackedPolicyAndKeysStayOutside() throws Exception {
        Origin origin = stage.plainOrigin();
        stage.write("policy.yaml", Stage.profile("""
                - name: key
                  match: [{domains: [other.test]}]
                  actions: {tokenTransformation: {credentialRef: {secret: {name: key}}, apiKey: {valueTemplate: "{{ .Token }}"}}}
                """));
        stage.write(
                "vault.yaml",
                "{apiVersion: v1, kind: Secret, metadata: {name: v, namespace: agents}, stringData: {apiKey: s3cret}}");
        Files.writeString(stage.folder().resolve("token"), "s3cret");
        String git = "git -c user.name=a -c user.email=a@example.com";
        runs.start(
                        Map.of(),
                        List.of(
                                "/bin/bash",
                                "-c",
                                "git init -q && git add policy/policy.yaml && " + git + " commit -qm first"))
                .succeeds();
        Program run = runs.start(
                Map.of("KEY", "s3cret"),
                runs.commandLine(
                        """
                ls policy; git status --short -uno; echo >>policy/policy.yaml || echo read-only
                %s commit -qam second --allow-empty; git ls-files
                cat token; printenv KEY; curl -s -w '\\n' other.test:%d
                """.formatted(git, origin.port()), "--secret=key=env:KEY", "--secret=other=file:token"));

        assertThat(run.succeeds()).containsExactly("policy.yaml", "read-only", "policy/policy.yaml", "ok");
        assertThat(origin.received()).contains("s3cret");
    }

    @Test
    void writeLimitsFilesAndSocketsEvenForANestedSandbox() throws Exception {
        Path work = Files.createDirectory(stage.folder().resolve("work"));
        Path socket = work.resolve("agent.sock");
        stage.keep(ServerSocketChannel.open(StandardProtocolFamily.UNIX)).bind(UnixDomainSocketAddress.of(socket));
        Program run = runs.start(
                Map.of("SSH_AUTH_SOCK", socket.toString()),
                runs.commandLine("""
                touch work/yes; touch no; mktemp >/dev/null && echo temporary
                [[ -S $SSH_AUTH_SOCK ]] || echo hidden
                bwrap --unshare-all --bind / / --proc /proc echo nested
                unshare -rm bash -c 'umount policy; mount -o remount,rw /; touch no; ls policy; /usr/sbin/nft flush ruleset || echo held'
                """, "--write=work", "--allow-nested-sandbox"));

        assertThat(run.succeeds()).containsExactly("temporary", "hidden", "nested", "held");
        assertThat(work.resolve("yes")).exists();
        assertThat(stage.folder().resolve("no")).doesNotExist();
    }

    @Test
    void withoutCaptureOrARecentEnvTheProxyAndSignalsStillWork() throws Exception {
        Origin origin = stage.plainOrigin();
        Path bin = Files.createDirectory(stage.folder().resolve("bin"));
        Files.writeString(bin.resolve("nft"), "#!/bin/sh\necho no nf_tables >&2; exit 1")
                .toFile()
                .setExecutable(true);
        Files.writeString(
                        bin.resolve("env"),
                        "#!/bin/sh\ncase $1 in --*-signal*) exit 125; esac; exec /usr/bin/env \"$@\"")
                .toFile()
                .setExecutable(true);
        Program run =
                runs.start(Map.of("PATH", bin + ":/usr/bin:/bin"), runs.commandLine("""
                curl -s -w '\\n' localhost:%d; env -i curl -s other.test:%1$d; echo $?
                unshare --user true; kill -TERM $$
                """.formatted(origin.port())));

        assertThat(run.exitCode()).isEqualTo(143);
        assertThat(run.lines()).containsExactly("ok", "6");
        assertThat(run.errors()).contains("cannot capture connections", "no nf_tables", "--allow-nested-sandbox");
    }
}
