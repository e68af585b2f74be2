package dev.toolgate.source;

import dev.toolgate.manifest.syntax.Problem;
import java.util.List;
import java.util.stream.Collectors;

/** The policy has errors. The message lists every one, a line each. */
public final class InvalidPolicyException extends Exception {
    private final List<Problem> problems;

    public InvalidPolicyException(List<Problem> problems) {
        super(problems.stream().map(Problem::toString).collect(Collectors.joining("\n")));
        this.problems = List.copyOf(problems);
    }

    public List<Problem> problems() {
        return problems;
    }
}
