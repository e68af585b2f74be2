package dev.toolgate.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableMap;
import dev.toolgate.admin.AdminAccess;
import dev.toolgate.admin.AdminServer;
import dev.toolgate.admin.Metrics;
import dev.toolgate.net.Authority;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.Reason;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.egress.BlockedAddresses;
import dev.toolgate.policy.input.EngineOptions;
import dev.toolgate.source.FileSource;
import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Browser;
import dev.toolgate.stage.Cluster;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("peers")
class BrowserTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    /** Holds the browser, which is slow to start, and so outlasts each test's own stage. */
    private static final Stage HOME = new Stage();

    private static Browser browser;

    @RegisterExtension
    final Stage stage = new Stage();

    @BeforeAll
    static void startBrowser() throws Exception {
        HOME.beforeEach(null);
        browser = new Browser(HOME);
    }

    @AfterAll
    static void stopBrowser() throws IOException {
        HOME.afterEach(null);
    }

    @BeforeEach
    void leaveTheLastPage() throws Exception {
        browser.reset();
    }

    @Test
    void anOperatorFollowsCallsFromTheListToTheirPolicy() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Scene.POLICY);
        open("");
        browser.reads("#no-lines", "No decisions yet");
        browser.reads("#observing", "Observe mode", "1 policy is not enforced");

        Scene.call(stage, origin, "/mcp", MARKUP + "\\u202e");
        Scene.call(stage, origin, "/mcp", "delete_record");
        assertThat(origin.received()).isEmpty();
        Scene.call(stage, origin, "/mcp", "read_file");
        Scene.call(stage, origin, "/open", "send_mail");
        seesCalls("send_mail", "read_file", "delete_record", MARKUP + "\\u202e");
        browser.reads("#totals", "Allowed 1", "Would deny 1", "Denied 2", "Failed 0");
        browser.sees("#bars i.denied", bars -> assertThat(bars).isNotEmpty());

        browser.click("#outcomes [value=would_deny]");
        seesCalls("send_mail");
        browser.click("#lines a");
        browser.reads("dialog", "This call was not stopped", "agents/trial, rule narrower", "policy as of now");
        browser.reads("dialog .entry", "would deny tool_denied agents/trial", "in observe mode");
        browser.click("#close");
        browser.click("#outcomes [value='']");

        // From here, by keyboard.
        browser.press("/DELETE");
        seesCalls("delete_record");
        browser.click("#extent");
        browser.press("j" + Browser.ENTER);
        browser.reads("dialog", "tool_denied", "decides agents/profile, rule tools", "1 policy does not select it");
        browser.click("dialog summary");
        browser.reads("dialog details", "agents/idle");
        browser.press(Browser.ESCAPE);
        browser.reads("#lines a:focus", "delete_record");
        browser.reads("#pause", "Paused");

        browser.click("nav [href='#tools']");
        browser.reads("#grid", "agents/research", "read_file", MARKUP);
        browser.click("#grid .cell[href*='img']");
        seesCalls(MARKUP + "\\u202e");
        browser.click("#lines a");
        browser.reads("dialog h2", MARKUP);
        assertThat(browser.evaluate("document.images.length").asInt())
                .as("the logo alone")
                .isOne();
        browser.press(Browser.ESCAPE);

        stage.write("policy.yaml", Scene.POLICY.replace("denyResponse", "denyRespons"));
        browser.reads("#broken", "1 stale object");
        browser.click("#broken");
        browser.reads("#standings", "Stale agents/profile", "denyRespons", "Observing agents/trial");
        browser.reads("#standings", "Selects nothing agents/idle ToolGuard");

        browser.resize(360, 720);
        for (String view : List.of("tools", "policies", "decisions")) {
            browser.click("nav [href='#" + view + "']");
            browser.reads("#" + view + "-view", "agents/");
            assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                    .as("the width of %s", view)
                    .isLessThanOrEqualTo(360);
        }
        assertThat(browser.complaints()).isEmpty();

        stage.server().close();
        browser.reads("#lost", "The gateway does not answer", "What you see is from");
        browser.reads("#connection", "Disconnected");
    }

    @Test
    void aPersonApprovesOneCallAndDeniesAnother() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Stage.guard("tools: [{approval: {}}]"));
        String call = Stage.post("/mcp", Stage.call("delete", "{\"id\":\"" + MARKUP + "\"}"));
        Wire first = stage.inspected(origin.port()).send(call);
        open("");
        browser.click("nav [href='#approvals']");
        browser.click("#approver-token");
        browser.press("guess" + Browser.ENTER);
        browser.reads("#approver-refused", "refused");
        browser.press(Approver.of(stage).does("token") + Browser.ENTER);
        browser.reads(".approval", "agents/research", Stage.MCP, "delete", "{\"id\":\"" + MARKUP + "\"}");
        assertThat(origin.received()).isEmpty();
        browser.click(".approve");
        assertThat(first.reply().text()).isEqualTo("ok");
        assertThat(stage.decision("no_rule_matched").path("decidedBy").asString())
                .endsWith(" (console)");

        Wire second = stage.inspected(origin.port()).send(call);
        browser.click(".deny:enabled");
        assertThat(second.reply().text()).contains("a person denied");
        browser.sees(".answer", answers -> assertThat(answers).containsExactly("Approved", "Denied"));
        assertThat(origin.requests()).hasSize(1);
        browser.resize(360, 720);
        assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
                .isLessThanOrEqualTo(360);
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void theTokenIsAskedForAndStaysOutOfTheAddress() throws Exception {
        Path token = Files.writeString(stage.folder().resolve("token"), "s3cret\n");
        stage.start(Stage.ALLOW_LIST, "--admin-token-file=" + token);
        open("");

        browser.reads("#unlock", "needs a token");
        browser.press("wrong" + Browser.ENTER);
        browser.reads("#unlock", "refused that token");
        browser.press("s3cret" + Browser.ENTER);
        browser.reads("#summary", "1 policy", "2 Pods");

        assertThat(browser.evaluate("location.href + document.cookie").asString())
                .endsWith(Console.PATH);
        browser.open(address());
        browser.reads("#no-lines", "No decisions yet");

        String listen = stop();
        Files.writeString(token, "another\n");
        stage.start(Stage.ALLOW_LIST, "--admin-token-file=" + token, "--admin-listen", listen);
        browser.reads("#unlock", "refused that token");
        assertThat(browser.evaluate("document.body.textContent").asString())
                .doesNotContain("2 Pods", "No decisions yet");
    }

    @Test
    void aWorkloadsRowGivesTheAllowListThatLearnPrints() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Scene.TRIAL + Scene.TWINS);
        Scene.call(stage, origin, "/mcp", "read_file");
        Scene.callFrom(stage, 3, origin.port(), "search");
        Scene.callFrom(stage, 4, origin.port(), "send_mail");
        open("#tools");
        browser.reads("#grid", "read_file", "search", "send_mail");

        browser.click("#grid .learn");
        browser.click("#copy");
        browser.reads("#copied", "Copied");

        assertThat(browser.clipboard())
                .contains("\"read_file\"", "\"search\"", "\"send_mail\"")
                .isEqualTo(Scene.learn(stage, 3));
        browser.reads("#allow-list", "toolgate learn --pod agents/research --name learnt-research");
        browser.press(Browser.ESCAPE);
        browser.reads("#grid a:focus", "Allow-list");
        assertThat(browser.complaints()).isEmpty();
    }

    @Test
    void theReaderKeepsTheRowTheScrollPositionAndTheWayBack() throws Exception {
        stage.start(Stage.ALLOW_LIST);
        callTools(stage.tlsOrigin(), 60);
        open("#tools");
        browser.click("#grid tbody .name");
        browser.reads("#extent", "60 shown");
        browser.click("#pause");
        browser.press("j".repeat(30));
        int scrolled = browser.evaluate("scrollY").asInt();
        assertThat(scrolled).isPositive();
        String row = "#lines li:nth-child(30) a";

        for (String how : List.of("key", "mouse", "touch")) {
            switch (how) {
                case "key" -> browser.press(Browser.ENTER);
                case "mouse" -> browser.click(row);
                default -> browser.tap(row);
            }
            browser.reads("dialog h2", "made_up_30");
            switch (how) {
                case "key" -> browser.press(Browser.ESCAPE);
                case "mouse" -> browser.click("#close");
                default -> browser.tap("#close");
            }
            browser.reads("#lines a:focus", "made_up_30");
            assertThat(browser.evaluate("scrollY").asInt()).as(how).isEqualTo(scrolled);
        }
        browser.back();
        browser.reads("#grid", "agents/research");
    }

    @Test
    void theSearchKeepsTheFocusAndCanNameOneCaller() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(Stage.ALLOW_LIST + Scene.TWINS);
        Scene.callFrom(stage, 3, origin.port(), "first");
        Scene.callFrom(stage, 4, origin.port(), "jk");
        open("");
        seesCalls("jk", "first");

        browser.press("/fir");
        seesCalls("first");
        browser.press(Browser.BACKSPACE.repeat(3));
        seesCalls("jk", "first");
        browser.press("jk");
        seesCalls("jk");
        browser.press(Browser.BACKSPACE.repeat(2) + "\"" + Scene.TWIN + "1\"");
        seesCalls("first");

        open("#decisions");
        seesCalls("jk", "first");
        browser.click("#lines li:last-child a");
        browser.click("dialog .action");
        seesCalls("first");

        open("#decisions?q=" + "x".repeat(5000));
        browser.reads("#no-lines", "the search is too long");
    }

    @Test
    void longNamesAreShownWholeAtEitherWidth() throws Exception {
        stage.start(Stage.ALLOW_LIST + Scene.TWINS.replace("app: research", "tier: low"));
        Scene.callFrom(stage, 4, stage.tlsOrigin().port(), "a_tool_whose_name_goes_on_and_on_until_v2");

        for (int width : List.of(1280, 360)) {
            browser.resize(width, 720);
            for (String view : List.of("decisions", "tools")) {
                open("#" + view);
                browser.reads("#" + view + "-view", Scene.TWIN + "10", "until_v2");
                assertThat(browser.evaluate(
                                "[document.documentElement, ...document.querySelectorAll('.caller, .call, .name')]"
                                        + ".filter(e => e.scrollWidth > e.clientWidth).map(e => e.innerText)"))
                        .as("cut off in %s at %s", view, width)
                        .isEmpty();
            }
        }
    }

    @Test
    void aCallThatWouldBeDeniedAndFailsCountsAsBoth() throws Exception {
        Origin gone = stage.tlsOrigin();
        stage.start(Scene.TRIAL);
        gone.close();
        Scene.call(stage, gone, "/mcp", "send_mail");

        open("#decisions?outcome=failed");
        browser.reads("#lines", "Would deny", "Failed", "send_mail");
        browser.reads("#totals", "Would deny 1", "Failed 1");
        browser.reads("#axis", "peak: 1 call ");
        browser.reads("#observing", "are not stopped");
        browser.click("#lines a");
        browser.reads("dialog", "It then failed: connect_failed");
        open("#tools");
        browser.reads("#grid .cell .failed", "1");
    }

    @Test
    void anExplanationFollowsThePolicyAndARestartEndsAPausedList() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Stage.ALLOW_LIST);
        Scene.call(stage, origin, "/mcp", "delete_record");
        open("");
        browser.click("#lines a");
        browser.reads("dialog .entry", "denied tool_denied");
        stage.write("policy.yaml", Stage.ALLOW_LIST.replace("read_file", "delete_record"));
        browser.reads("dialog .entry", "allowed tool_allowed (it was denied at the time)");
        browser.click("#close");
        browser.click("#pause");

        String listen = stop();
        browser.click("#lines a");
        browser.reads("dialog", "the gateway does not answer");
        stage.start(Stage.ALLOW_LIST, "--admin-listen", listen);
        browser.reads("dialog", "look for it in the decision log");
        browser.click("#close");

        browser.reads("#restarted", "The gateway restarted");
        Scene.call(stage, origin, "/mcp", "read_file");
        seesCalls("read_file");
        browser.reads("#extent", "has made 1 decision");
        browser.click("#lines a");
        browser.reads("dialog .facts", "POST https://" + Stage.MCP, "tool_allowed", "200 after");
        browser.reads("dialog h2", "Allowed");
        browser.reads("dialog .questions", "inspected");
        assertThat(origin.requests()).hasSize(1);
    }

    @Test
    void aToolPastTheLimitIsStillFoundAndTheAddressHoldsTheView() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Stage.ALLOW_LIST);
        callTools(origin, 70);
        Scene.call(stage, origin, "/mcp", "read_file");
        open("#tools");
        browser.reads("#grid", "Other tools");
        browser.press("/read");
        browser.reads("#grid", "No tool that is counted by name");

        openAnew();
        browser.reads("#grid-extent", "first 64 tools", "Look for it");
        browser.click("#grid-extent a");
        seesCalls("read_file");
        browser.click("#range [value='1h']");
        openAnew();
        browser.reads("#range [aria-pressed=true]", "1 hour");
        browser.reads("#axis", "in 60 s");
    }

    @Test
    void aToolWithAnOddNameHasALabelAndItsDecisions() throws Exception {
        Origin origin = stage.tlsOrigin();
        stage.start(Stage.ALLOW_LIST);
        Map<String, String> labels =
                ImmutableMap.of("", "(empty name)", " ", "\\u0020", "a\\\\b", "a\\b", "b\\ud800", "b\\ud800");
        for (String tool : labels.keySet()) {
            Scene.call(stage, origin, "/mcp", tool);
        }

        int column = 2;
        for (String label : labels.values()) {
            open("#tools");
            browser.sees("#grid thead .name", names -> assertThat(names).containsExactlyElementsOf(labels.values()));
            browser.click("#grid td:nth-child(" + column++ + ") a");
            seesCalls(label);
        }
    }

    @Test
    void approvalsMarksSecretsAndLookupsAreToldInWords() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Scene.GUARDED);
        Wire held = stage.inspected(origin.port()).send(Stage.post("/mcp", Stage.call("deploy")));
        Approver approver = Approver.of(stage);
        approver.does("approve", approver.next());
        held.reply();
        stage.inspected(origin.port())
                .ask(Stage.post("/mcp", Stage.call("post", "{\"text\":\"" + Scene.SECRET + "\"}")));
        Scene.call(stage, origin, "/mcp", "read_file");
        Scene.call(stage, origin, "/mcp", "send_mail");
        open("");
        seesCalls("send_mail", "read_file", "post", "deploy");
        browser.reads("#lines", "approved by ", "secret_in_request");

        List<String> told = List.of(
                "this Pod was marked private",
                "gives its Pod the label mark.toolgate.dev/private",
                "the call holds a secret",
                "decided by ");
        for (int row = 1; row <= told.size(); row++) {
            browser.click("#lines li:nth-child(" + row + ") a");
            browser.reads("dialog", told.get(row - 1));
            browser.sees("dialog", texts -> assertThat(texts).noneMatch(text -> text.contains(Scene.SECRET)));
            browser.click("#close");
        }
    }

    /** Only a node or a run answers lookups, and both need privileges. So this console is given the record. */
    @Test
    void aRefusedLookupIsNotShownAsAConnection() throws Exception {
        stage.write("pods.yaml", Stage.PODS);
        FileSource source = stage.keep(FileSource.open(
                List.of(stage.folder().resolve("policy")),
                EngineOptions.DEFAULTS,
                new BlockedAddresses(List.of(), address -> false)));
        Console console = new Console(source, new ConsoleAccess(Stage.LOOPBACK, false), null);
        AdminServer admin = stage.keep(AdminServer.start(
                new InetSocketAddress(Stage.LOOPBACK, 0),
                false,
                source::whyNotReady,
                new Metrics(source::health, () -> 0),
                AdminAccess.OPEN,
                console));
        console.accept(new DecisionRecord(
                "id",
                Instant.now(),
                DecisionRecord.Kind.DNS,
                Stage.LOOPBACK,
                "agents",
                "research",
                Authority.parse("other.test:53"),
                null,
                null,
                null,
                null,
                null,
                Decision.of(Result.BLOCKED, Reason.LOOKUP_DENIED, "no TrafficPolicy rule could allow other.test"),
                0,
                Duration.ZERO));

        browser.open("http://127.0.0.1:" + admin.address().getPort());
        browser.reads("#lines", "DNS lookup other.test lookup_denied");
        browser.click("#lines a");
        browser.reads("dialog", "Name other.test", "no connection was made");
        browser.sees("dialog", texts -> assertThat(texts.get(0)).doesNotContain("tunnel", "HTTP", "other.test:53"));
    }

    @Test
    void bannersSayThatTheClusterIsNotReadYetOrOutOfReach() throws Exception {
        Cluster cluster = stage.keep(Cluster.start(stage.folder()));
        stage.serve("--kubernetes", "--kubeconfig=" + cluster.adminKubeconfig(), "--no-status");
        open("");
        browser.reads("#behind", "Not ready", "Every call is refused");

        cluster.installCrds(Cluster.CRDS);
        browser.reads("#summary", "0 policies");
        browser.sees("#behind", banners -> assertThat(banners).isEmpty());

        cluster.stopApiServer();
        browser.reads("#behind", "The cluster is out of reach", "stays in force");
    }

    private void callTools(Origin origin, int count) throws IOException {
        for (int i = 0; i < count; i++) {
            Scene.call(stage, origin, "/mcp", "made_up_" + i);
        }
    }

    /** Stops the gateway, and returns the address that its console had. */
    private String stop() throws IOException {
        String listen = "127.0.0.1:" + stage.server().adminAddress().getPort();
        stage.server().close();
        return listen;
    }

    private void open(String fragment) throws Exception {
        browser.open(address() + Console.PATH + fragment);
    }

    /** As a colleague would, who was sent the address. */
    private static void openAnew() throws Exception {
        String address = browser.evaluate("location.href").asString();
        browser.open("about:blank");
        browser.open(address);
    }

    private String address() {
        return "http://127.0.0.1:" + stage.server().adminAddress().getPort();
    }

    private static void seesCalls(String... tools) {
        browser.sees("#lines .call", calls -> assertThat(calls).containsExactly(tools));
    }
}
