package dev.toolgate.demo;

import static java.util.Objects.requireNonNullElse;

import com.google.common.util.concurrent.Uninterruptibles;
import dev.toolgate.admin.console.Console;
import dev.toolgate.audit.LogReader;
import dev.toolgate.net.Authority;
import dev.toolgate.net.Text;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.DecisionRecord;
import dev.toolgate.policy.decision.McpCall;
import dev.toolgate.policy.decision.RuleRef;
import java.io.IOException;
import java.io.PrintWriter;
import java.net.InetSocketAddress;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;

/** Sends an allowed and a denied call through the real gateway, and lets the server say which of them arrived. */
public final class Demo {
    private static final DemoAgent.Call ALLOWED = new DemoAgent.Call("read_file", "notes.txt");
    private static final DemoAgent.Call DENIED = new DemoAgent.Call("delete_record", "customers.csv");
    private static final Duration CLEAN_UP_TIMEOUT = Duration.ofSeconds(15);

    /** Starts a gateway as {@code toolgate serve} would, and returns once it is ready. */
    public interface Launcher {
        Running start(List<String> serveArguments) throws Exception;
    }

    /** A gateway that has written its whole decision log by the time it is closed. */
    public interface Running extends AutoCloseable {
        InetSocketAddress proxyAddress();

        InetSocketAddress adminAddress();
    }

    private final PrintWriter out;
    private boolean asPromised;

    private Demo(PrintWriter out) {
        this.out = out;
    }

    /**
     * Returns 0 if only the allowed call arrived, and 1 otherwise.
     *
     * @param keep stay up afterwards, until the thread is interrupted or the JVM is told to stop
     */
    public static int run(Launcher launcher, boolean keep, PrintWriter out) {
        Demo demo = new Demo(new PrintWriter(out, true));
        CountDownLatch cleanedUp = new CountDownLatch(1);
        Thread runner = Thread.currentThread();
        // Ctrl-C interrupts the demo's thread and lets it clean up, so that nothing still writes to the folder when it
        // is removed.
        Runtime.getRuntime().addShutdownHook(new Thread(() -> {
            if (cleanedUp.getCount() > 0) {
                runner.interrupt();
                if (!Uninterruptibles.awaitUninterruptibly(cleanedUp, CLEAN_UP_TIMEOUT)) {
                    demo.out.println("The demo did not stop in time, and has left its temporary folder behind.");
                }
            }
        }));
        try {
            demo.perform(launcher, keep);
        } catch (InterruptedException stopped) {
            demo.out.println("Stopped.");
        } catch (Exception e) {
            demo.out.println("The demo could not run: " + e);
            return 1;
        } finally {
            cleanedUp.countDown();
        }
        return demo.asPromised ? 0 : 1;
    }

    private void perform(Launcher launcher, boolean keep) throws Exception {
        try (Workspace workspace = new Workspace();
                DemoServer server = new DemoServer()) {
            try (Running gateway = launcher.start(workspace.prepare(server))) {
                out.println("An MCP server at " + server.url() + " (on loopback) offers three tools.");
                out.println("Toolgate enforces " + Workspace.EXAMPLE + ": read_file and search_docs only.");
                DemoAgent agent = new DemoAgent(gateway.proxyAddress(), workspace.gatewayCa(), server.url());
                showCalls(agent, server);
                if (keep && asPromised) {
                    stayUp(agent, server, workspace, gateway);
                }
            }
            section("The gateway's decision log:");
            LogReader.read(List.of(workspace.decisionLog()), this::showDecision, out::println);
            showConclusion();
        }
    }

    private void showCalls(DemoAgent agent, DemoServer server) throws IOException, InterruptedException {
        int allowed = show(agent, ALLOWED);
        int denied = show(agent, DENIED);
        List<String> received = new ArrayList<>();
        server.received().drainTo(received);
        section("The server itself received:");
        (received.isEmpty() ? List.of("nothing") : received).forEach(line -> out.println("  " + line));
        asPromised = allowed == 200 && denied == 403 && received.equals(List.of("tools/call " + ALLOWED.tool()));
    }

    private int show(DemoAgent agent, DemoAgent.Call call) throws IOException, InterruptedException {
        section("The agent calls " + call.tool() + " on " + call.path() + ":");
        HttpResponse<String> reply = agent.send(call);
        out.println("  " + reply.statusCode() + " " + reply.body().strip());
        return reply.statusCode();
    }

    private void showDecision(DecisionRecord record) {
        Decision decision = record.decision();
        McpCall call = decision.mcp();
        RuleRef rule = decision.rule();
        out.printf(
                "  %s  %-14s %-13s %s%n",
                record.pod(),
                Text.printable(
                        call == null
                                ? String.valueOf(record.method())
                                : requireNonNullElse(call.tool(), call.method())),
                decision.reason().code(),
                rule == null ? "" : "by rule " + rule.rule());
    }

    private void showConclusion() {
        section(
                asPromised
                        ? ALLOWED.tool() + " went through. " + DENIED.tool()
                                + " was denied and never reached the server."
                        : "FAILED: " + ALLOWED.tool() + " alone should have arrived, and " + DENIED.tool()
                                + " should have got 403.");
    }

    private void stayUp(DemoAgent agent, DemoServer server, Workspace workspace, Running gateway)
            throws InterruptedException {
        showConclusion();
        section("Try the allowed call:\n  " + agent.curl(ALLOWED));
        section("And the denied one:\n  " + agent.curl(DENIED));
        section("Watch them in the console:\n  http://" + Authority.of(gateway.adminAddress()) + Console.PATH);
        section("Follow the decisions:\n  tail -f "
                + DemoAgent.quoted(workspace.decisionLog().toString()));
        section("Edit the policy while it runs:\n  " + workspace.policy().resolve("profile.yaml"));
        section("Ctrl-C stops the demo and removes its files. From now on, the server itself receives:");
        while (true) {
            out.println("  " + server.received().take());
        }
    }

    private void section(String heading) {
        out.println();
        out.println(heading);
    }
}
