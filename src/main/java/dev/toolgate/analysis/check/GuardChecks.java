package dev.toolgate.analysis.check;

import static java.util.Objects.requireNonNull;

import dev.toolgate.manifest.ToolGuard;
import dev.toolgate.manifest.syntax.Location;
import dev.toolgate.manifest.syntax.Spelling;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The parts of a ToolGuard that have no effect. */
record GuardChecks(CheckContext context, Findings findings) {

    void run() {
        for (ToolGuard guard : context.policies(ToolGuard.class)) {
            if (!restricts(guard)
                    && GuardTarget.of(guard)
                            .allMatch(guardTarget ->
                                    toolPolicy(guardTarget, target -> true).isEmpty())) {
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
            notAllowed(
                    Code.TOOL_NOT_ALLOWED,
                    guard,
                    guard.location(),
                    "secrets.exceptTools names",
                    guard.secrets().exceptTools(),
                    "The exception does nothing. If the name is misspelt, the real tool is not exempt.");
            for (ToolGuard.Tool entry : guard.tools()) {
                ToolChecks.wildcards(
                        findings,
                        guard,
                        entry.location(),
                        List.copyOf(entry.names()),
                        "the tools meant are called without these conditions");
                names(guard, entry);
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

    private void names(ToolGuard guard, ToolGuard.Tool entry) {
        if (entry.approval() != null) {
            notAllowed(
                    Code.APPROVAL_NOT_ALLOWED,
                    guard,
                    entry.location(),
                    entry.label() + " asks for approval of",
                    entry.names(),
                    "An approval allows nothing, so nobody is ever asked. If the name is misspelt, the real tool needs no approval.");
        }
        if (entry.pin() != null) {
            notAllowed(
                    Code.PIN_NOT_ALLOWED,
                    guard,
                    entry.location(),
                    entry.label() + " pins",
                    entry.names(),
                    "A pin allows nothing, so the tool stays denied. If the name is misspelt, the real tool is not pinned.");
        }
        if (entry.approval() == null && entry.pin() == null) {
            notAllowed(
                    Code.TOOL_NOT_ALLOWED,
                    guard,
                    entry.location(),
                    entry.label() + " names",
                    entry.names(),
                    "The entry never applies to it. If the name is misspelt, the real tool is called with no argument rule, limit or mark.");
        }
    }

    private void notAllowed(
            Code code, ToolGuard guard, Location location, String subject, Set<String> tools, String consequence) {
        for (String tool : new TreeSet<>(tools)) {
            // A name with a star has a warning of its own.
            if (!tool.contains("*") && isAlwaysDenied(guard, tool)) {
                findings.add(
                        code,
                        guard,
                        location,
                        subject + " " + tool + ", which no profile's tool policy on these hosts allows"
                                + Findings.didYouMean(meant(guard, tool)),
                        consequence,
                        "Correct the name, allow the tool in a profile, or remove it from the guard.");
            }
        }
    }

    /** A host with no tool policy allows every tool. So does one that is only watched, to learn its tools. */
    private boolean isAlwaysDenied(ToolGuard guard, String tool) {
        return GuardTarget.of(guard)
                .allMatch(guardTarget -> toolPolicy(
                                        guardTarget,
                                        target -> target.isEnforced()
                                                || !tools(target).allowed().isEmpty())
                                .isPresent()
                        && toolPolicy(guardTarget, target -> tools(target).allows(tool))
                                .isEmpty());
    }

    private @Nullable String meant(ToolGuard guard, String tool) {
        Function<RuleTarget, @Nullable String> nearest =
                target -> Spelling.nearest(tool, tools(target).allowed());
        return GuardTarget.of(guard)
                .flatMap(guardTarget -> toolPolicy(guardTarget, target -> nearest.apply(target) != null).stream())
                .findFirst()
                .map(nearest)
                .orElse(null);
    }

    private Optional<RuleTarget> toolPolicy(GuardTarget guardTarget, Predicate<RuleTarget> wanted) {
        return context.toolPolicies.findOverlapping(
                Callers.of(guardTarget.guard()),
                guardTarget.destinations(),
                target -> Matches.overlap(guardTarget.match(), target.match()) && wanted.test(target));
    }

    private static ToolList tools(RuleTarget target) {
        return ToolList.of(requireNonNull(target.actions().mcpToolPolicy()));
    }
}
