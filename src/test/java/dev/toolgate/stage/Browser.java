package dev.toolgate.stage;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.CharMatcher;
import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Headless Chromium, driven over WebDriver by the {@code chromedriver} on the PATH. It can resolve no name. */
public final class Browser {
    public static final String BACKSPACE = "\uE003";
    public static final String ENTER = "\uE007";
    public static final String ESCAPE = "\uE00C";

    private static final Duration PATIENCE = Duration.ofSeconds(60);

    private final HttpClient client = HttpClient.newHttpClient();
    private final String session;

    /** It ends with the test. */
    public Browser(Stage stage) throws IOException, InterruptedException {
        Program driver =
                Program.start(stage, Map.of("TMPDIR", stage.folder().toString()), List.of("chromedriver", "--port=0"));
        String port = CharMatcher.is('.').trimFrom(driver.awaitLine("ChromeDriver was started successfully on port"));
        List<String> flags = new ArrayList<>(List.of(
                "--headless",
                "--window-size=1280,900",
                "--disable-gpu",
                "--disable-quic",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--no-first-run",
                "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"));
        if (new UnixSystem().getUid() == 0) {
            flags.add("--no-sandbox");
        }
        Map<String, Object> wanted = Map.of(
                "goog:chromeOptions", Map.of("args", flags),
                "goog:loggingPrefs", Map.of("browser", "ALL"),
                "timeouts", Map.of("implicit", PATIENCE.toMillis()));
        String sessions = "http://127.0.0.1:" + port + "/session";
        session = sessions + "/"
                + post(sessions, Map.of("capabilities", Map.of("alwaysMatch", wanted)))
                        .path("sessionId")
                        .asString();
        stage.keep(() -> client.sendAsync(
                        HttpRequest.newBuilder(URI.create(session))
                                .timeout(PATIENCE)
                                .DELETE()
                                .build(),
                        HttpResponse.BodyHandlers.discarding())
                .join());
    }

    public void open(String url) throws IOException, InterruptedException {
        post(session + "/url", Map.of("url", url));
    }

    public void back() throws IOException, InterruptedException {
        post(session + "/back", Map.of());
    }

    /** Leaves the page, and forgets its size and complaints, so that another test can use this browser. */
    public void reset() throws IOException, InterruptedException {
        open("about:blank");
        resize(1280, 800);
        complaints();
    }

    /** What the page has copied. */
    public String clipboard() throws IOException, InterruptedException {
        post(session + "/permissions", Map.of("descriptor", Map.of("name", "clipboard-read"), "state", "granted"));
        return evaluate("navigator.clipboard.readText()").asString();
    }

    /** Waits for the element, and touches it with a finger. */
    public void tap(String selector) throws IOException, InterruptedException {
        JsonNode element = post(session + "/element", Map.of("using", "css selector", "value", selector));
        List<Map<String, Object>> moves = List.of(
                Map.of("type", "pointerMove", "origin", element, "x", 0, "y", 0),
                Map.of("type", "pointerDown", "button", 0),
                Map.of("type", "pointerUp", "button", 0));
        post(
                session + "/actions",
                Map.of(
                        "actions",
                        List.of(Map.of(
                                "type",
                                "pointer",
                                "id",
                                "finger",
                                "parameters",
                                Map.of("pointerType", "touch"),
                                "actions",
                                moves))));
    }

    public void resize(int width, int height) throws IOException, InterruptedException {
        Map<String, Object> screen = Map.of("width", width, "height", height, "deviceScaleFactor", 1, "mobile", false);
        post(session + "/goog/cdp/execute", Map.of("cmd", "Emulation.setDeviceMetricsOverride", "params", screen));
    }

    /** Waits for the element, and clicks it. */
    public void click(String selector) throws IOException, InterruptedException {
        JsonNode element = post(session + "/element", Map.of("using", "css selector", "value", selector));
        post(session + "/element/" + element.iterator().next().asString() + "/click", Map.of());
    }

    /** Presses the keys, wherever the focus is. */
    public void press(String keys) throws IOException, InterruptedException {
        List<Map<String, String>> strokes = new ArrayList<>();
        keys.codePoints().mapToObj(Character::toString).forEach(key -> {
            strokes.add(Map.of("type", "keyDown", "value", key));
            strokes.add(Map.of("type", "keyUp", "value", key));
        });
        post(session + "/actions", Map.of("actions", List.of(Map.of("type", "key", "id", "keys", "actions", strokes))));
    }

    public JsonNode evaluate(String expression, Object... arguments) throws IOException, InterruptedException {
        return post(session + "/execute/sync", Map.of("script", "return " + expression, "args", arguments));
    }

    /** Waits until the texts of the visible elements that the selector finds pass the assertion. */
    public void sees(String selector, Consumer<List<String>> assertion) {
        String texts = "[...document.querySelectorAll(arguments[0])].filter(e => e.checkVisibility())"
                + ".map(e => e.innerText.replace(/\\s+/g, ' ').trim())";
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(50))
                .atMost(PATIENCE)
                .untilAsserted(() -> assertion.accept(evaluate(texts, selector)
                        .valueStream()
                        .map(JsonNode::asString)
                        .toList()));
    }

    /** Waits until the visible elements that the selector finds hold all those texts. */
    public void reads(String selector, String... parts) {
        sees(selector, texts -> assertThat(String.join("\n", texts)).contains(parts));
    }

    /** What the page has logged since the last time: errors of scripts, failed loads and breaches of its policy. */
    public List<String> complaints() throws IOException, InterruptedException {
        return post(session + "/se/log", Map.of("type", "browser"))
                .valueStream()
                .filter(entry -> entry.path("level").asString().equals("SEVERE"))
                .map(entry -> entry.path("message").asString())
                .toList();
    }

    private JsonNode post(String url, Object body) throws IOException, InterruptedException {
        HttpResponse<String> reply = client.send(
                HttpRequest.newBuilder(URI.create(url))
                        .version(HttpClient.Version.HTTP_1_1)
                        .timeout(PATIENCE.multipliedBy(2))
                        .POST(HttpRequest.BodyPublishers.ofString(
                                JsonMapper.shared().writeValueAsString(body)))
                        .build(),
                HttpResponse.BodyHandlers.ofString());
        assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
        return JsonMapper.shared().readTree(reply.body()).path("value");
    }
}
