package dev.toolgate.analysis.check;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.ToolGuard;
import java.util.List;
import java.util.function.Predicate;

/** The parts of a ToolGuard that have no effect. */
record GuardChecks(CheckContext context, Findings findings) {

    void run() {
        for (ToolGuard guard : context.policies(ToolGuard.class)) {
            if (!restricts(guard)
                    && GuardTarget.of(guard).noneMatch(guardTarget -> overlapsToolPolicy(guardTarget, tools -> true))) {
                findings.add(
                        Code.GUARD_RESTRICTS_NOTHING,
                        guard,
                        guard.location(),
                        "the guard restricts no tool, resource or prompt, and no profile's tool policy is on its hosts",
                        "Every readable call gets through, and there is no denied tool to hide.",
                        "Add tools, resources or prompts, or list the allowed tools in a SecurityProfile.");
            }
            ToolChecks.wildcards(
                    findings,
                    guard,
                    guard.location(),
                    List.copyOf(guard.secrets().exceptTools()),
                    "the tools meant are not exempt");
            for (ToolGuard.Tool entry : guard.tools()) {
                ToolChecks.wildcards(
                        findings,
                        guard,
                        entry.location(),
                        List.copyOf(entry.names()),
                        "the tools meant are called without these conditions");
                if (entry.approval() != null) {
                    entry.names().forEach(tool -> approval(guard, entry, tool));
                }
                if (entry.pin() != null) {
                    pin(guard, entry, entry.names().iterator().next());
                }
            }
        }
    }

    private static boolean restricts(ToolGuard guard) {
        return !guard.require().isEmpty()
                || guard.leavesMarks()
                || guard.secrets().areLookedFor()
                || guard.resources() != null
                || guard.prompts() != null
                || guard.tools().stream()
                        .anyMatch(entry -> !entry.require().isEmpty()
                                || entry.rateLimit() != null
                                || entry.pin() != null
                                || entry.approval() != null);
    }

    /** A host with no tool policy allows every tool. */
    private boolean isAlwaysDenied(ToolGuard guard, String tool) {
        return GuardTarget.of(guard)
                .allMatch(guardTarget -> overlapsToolPolicy(guardTarget, tools -> true)
                        && !overlapsToolPolicy(guardTarget, tools -> tools.allows(tool)));
    }

    private void approval(ToolGuard guard, ToolGuard.Tool entry, String tool) {
        if (isAlwaysDenied(guard, tool)) {
            findings.add(
                    Code.APPROVAL_NOT_ALLOWED,
                    guard,
                    entry.location(),
                    entry.label() + " asks for approval of " + tool
                            + ", which no profile's tool policy on these hosts allows",
                    "An approval allows nothing, so nobody is ever asked. If the name is misspelt, the real tool needs no approval.",
                    "Correct the name, or allow the tool in a profile.");
        }
    }

    private void pin(ToolGuard guard, ToolGuard.Tool entry, String tool) {
        if (isAlwaysDenied(guard, tool)) {
            findings.add(
                    Code.PIN_NOT_ALLOWED,
                    guard,
                    entry.location(),
                    entry.label() + " pins " + tool + ", which no profile's tool policy on these hosts allows",
                    "A pin allows nothing, so the tool stays denied. If the name is misspelt, the real tool is not pinned.",
                    "Correct the name, allow the tool in a profile, or remove the pin.");
        }
    }

    private boolean overlapsToolPolicy(GuardTarget guardTarget, Predicate<ToolList> wanted) {
        return context.toolPolicies
                .findOverlapping(
                        Callers.of(guardTarget.guard()),
                        guardTarget.destinations(),
                        target -> Matches.overlap(guardTarget.match(), target.match())
                                && wanted.test(ToolList.of(
                                        requireNonNull(target.actions().mcpToolPolicy()))))
                .isPresent();
    }
}
