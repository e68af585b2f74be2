package dev.toolgate.admin.console;

import static org.assertj.core.api.Assertions.assertThat;

import dev.toolgate.stage.Approver;
import dev.toolgate.stage.Browser;
import dev.toolgate.stage.Origin;
import dev.toolgate.stage.Stage;
import dev.toolgate.stage.Wire;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

@Tag("peers")
class BrowserTest {
    private static final String MARKUP = "<img src=x onerror=alert(1)>";

    @RegisterExtension
    final Stage stage = new Stage();

    @Test
    void anOperatorFollowsCallsFromTheListToTheirPolicy() throws Exception {
        Origin origin = stage.tlsOrigin().answers(Origin.OK);
        stage.start(Scene.POLICY);
        Browser browser = open();
        browser.reads("#no-lines", "No decisions yet");
        browser.reads("#observing", "Observe mode", "1 policy is not enforced");

        Scene.call(stage, origin, "/mcp", MARKUP + "\\u202e");
        Scene.call(stage, origin, "/mcp", "delete_record");
        assertThat(origin.received()).isEmpty();
        Scene.call(stage, origin, "/mcp", "read_file");
        Scene.call(stage, origin, "/open", "send_mail");
        seesCalls(browser, "send_mail", "read_file", "delete_record", MARKUP + "\\u202e");
        browser.reads("#totals", "Allowed 1", "Would deny 1", "Denied 2", "Failed 0");
        browser.sees("#bars i.denied", bars -> assertThat(bars).isNotEmpty());

        browser.click("#outcomes [value=would_deny]");
        seesCalls(browser, "send_mail");
        browser.click("#lines a");
        browser.reads("dialog", "This call was not stopped", "agents/trial, rule narrower", "policy as of now");
        browser.reads("dialog .entry", "would deny tool_denied agents/trial", "in observe mode");
        browser.click("#close");
        browser.click("#outcomes [value='']");

        // From here, by keyboard.
        browser.press("/DELETE");
        seesCalls(browser, "delete_record");
        browser.click("#extent");
        browser.press("j" + Browser.ENTER);
        browser.reads("dialog", "tool_denied", "decides agents/profile, rule tools", "1 policy does not select it");
        browser.press(Browser.ESCAPE);
        browser.reads("#lines a:focus", "delete_record");
        browser.reads("#pause", "Paused");

        browser.click("nav [href='#tools']");
        browser.reads("#grid", "agents/research", "read_file", MARKUP);
        browser.click("#grid .cell[href*='img']");
        seesCalls(browser, MARKUP + "\\u202e");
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
            browser.reads("section#" + view, "agents/");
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
        Browser browser = open();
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
        Browser browser = open();

        browser.reads("#unlock", "needs a token");
        browser.press("wrong" + Browser.ENTER);
        browser.reads("#unlock", "refused that token");
        browser.press("s3cret" + Browser.ENTER);
        browser.reads("#summary", "1 policy", "2 Pods");

        assertThat(browser.evaluate("location.href + document.cookie").asString())
                .endsWith(Console.PATH);
        browser.open(address());
        browser.reads("#no-lines", "No decisions yet");
    }

    private Browser open() throws Exception {
        Browser browser = new Browser(stage);
        browser.open(address());
        return browser;
    }

    private String address() {
        return "http://127.0.0.1:" + stage.server().adminAddress().getPort();
    }

    private static void seesCalls(Browser browser, String... tools) {
        browser.sees("#lines .call", calls -> assertThat(calls).containsExactly(tools));
    }
}
