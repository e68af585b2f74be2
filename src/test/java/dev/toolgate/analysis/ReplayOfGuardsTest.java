package dev.toolgate.analysis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A real gateway's log, replayed against policies that judge what a log does not hold. */
class ReplayOfGuardsTest {
    private static final String POLICY =
            Stage.ALLOW_LIST.replace("[read_file]", "[read_file, search, deploy, open_vault, send_mail]")
                    + Stage.guard("""
   tools:
     - {names: [read_file], require: [{expression: 'args.path == "/a"', message: only /a}]}
     - {names: [search], rateLimit: {calls: 1, per: 1h}}
     - {names: [deploy], approval: {}}
     - {names: [open_vault], marks: [private]}
   """) + "---\n"
                    + Stage.ALLOW_LIST
                            .replace("name: profile", "name: marked")
                            .replace("[read_file]", "[open_vault]")
                            .replace("selector: {}", "selector: {matchLabels: {mark.toolgate.dev/private: 'true'}}");

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void anUnchangedPolicyPassesAndSaysHowManyCallsWereNotJudged() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(POLICY);
        for (String action : List.of("approve", "deny")) {
            Wire held = send(origin, Stage.call("deploy"));
            Approver.of(stage).does(action, Approver.of(stage).next());
            held.reply();
        }
        send(origin, Stage.call("read_file", "{\"path\":\"/a\"}")).reply();
        send(origin, Stage.call("read_file", "{\"path\":\"/b\"}")).reply();
        for (String tool : List.of("search", "search", "send_mail", "drop", "open_vault", "send_mail")) {
            send(origin, Stage.call(tool)).reply();
        }
        await().until(() -> stage.decisions().size() == 10);

        Command unchanged = replay();
        assertThat(unchanged.out())
                .contains(
                        "which marks the Pod had",
                        "4 calls could not be judged again",
                        "6 unchanged, 0 changed, 3 unknown, 1 skipped");
        assertThat(unchanged.exit()).isZero();
        assertThat(replay("--fail-unknown").exit()).isOne();

        // An edit may have turned those calls, which the log cannot show.
        stage.write("policy.yaml", POLICY.replace("args.path", "args.file"));
        assertThat(replay().exit()).isOne();
        assertThat(replay("--ignore-unknown").exit()).isZero();

        // A mark would deny this call too, but by another rule than the one that did.
        stage.write("policy.yaml", POLICY.replace("open_vault, send_mail", "open_vault, send_mail, drop"));
        Command looser = replay();
        assertThat(looser.out()).contains("was denied, now allowed", "1 changed");
        assertThat(looser.exit()).isOne();
    }

    @Test
    void aBodyThatOnlyAGuardReadPassesUntilAProfileReadsItToo() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Stage.guard("require: [{expression: 'body.size() < 9', message: small}]"));
        send(origin, "{\"a\":1}").reply();
        await().until(() -> stage.decisions().size() == 1);

        assertThat(replay().exit()).isZero();
        stage.write("policy.yaml", Stage.ALLOW_LIST);
        Command stricter = replay();
        assertThat(stricter.out()).contains("now a rule applies");
        assertThat(stricter.exit()).isOne();
    }

    private Wire send(Origin origin, String body) throws IOException {
        return stage.inspected(origin.port()).send(Stage.post("/mcp", body));
    }

    private Command replay(String... flags) {
        List<String> all = new ArrayList<>(List.of(
                "test",
                "--replay=" + stage.folder().resolve("state/decisions.jsonl"),
                "--policy=" + stage.folder().resolve("policy"),
                "--allow-destination=127.0.0.1"));
        all.addAll(List.of(flags));
        return Command.run(all);
    }
}
