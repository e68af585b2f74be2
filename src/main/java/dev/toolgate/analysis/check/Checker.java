package dev.toolgate.analysis.check;

import dev.toolgate.manifest.InvalidObject;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.manifest.syntax.Problem;
import dev.toolgate.policy.index.Inventory;
import dev.toolgate.policy.input.EngineOptions;
import java.util.List;

/** Runs every check. */
public final class Checker {
    private Checker() {}

    /** Checks what loaded. {@code source} names where it came from. */
    public static CheckReport check(Inventory inventory, EngineOptions options, String source) {
        List<Problem> problems = inventory
                .all(InvalidObject.class)
                .flatMap(object -> object.problems().stream())
                .toList();
        if (!problems.isEmpty()) {
            return invalid(problems);
        }
        CheckContext context = new CheckContext(inventory, options);
        Findings findings = new Findings();
        new PolicyChecks(context, findings).run();
        new ToolChecks(context, findings).run();
        new SkipChecks(context, findings).run();
        new TcpChecks(context, findings).run();
        new CalloutChecks(context, findings).run();
        new CredentialChecks(context, findings).run();
        new TrafficChecks(context, findings).run();
        new GuardChecks(context, findings).run();
        new HostChecks(context, findings).run();
        new SelectorChecks(context, findings).run();
        new MarkChecks(context, findings).run();
        new OtherHosts(context, findings).run();
        return new CheckReport(
                context.policies.isEmpty() ? List.of(noPolicy(source)) : findings.list(),
                context.policies.size(),
                context.podList.size());
    }

    /** Reports only the errors: with an object missing, the other findings would mislead. */
    public static CheckReport invalid(List<Problem> problems) {
        return new CheckReport(problems.stream().map(Checker::error).toList(), 0, 0);
    }

    private static Finding error(Problem problem) {
        return new Finding(
                Code.INVALID_MANIFEST,
                problem.location(),
                null,
                problem.description(),
                "No gateway enforces this version, and none starts from files that hold it.",
                "Correct it, and check again.",
                false);
    }

    private static Finding noPolicy(String source) {
        return new Finding(
                Code.NO_POLICY,
                new Location(source, 0),
                null,
                "there is no policy here",
                "Every known Pod can reach any host and call any tool.",
                "Check the path, or add a SecurityProfile.",
                false);
    }
}
