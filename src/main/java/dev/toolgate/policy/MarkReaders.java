package dev.toolgate.policy;

import com.google.common.base.Joiner;
import dev.toolgate.manifest.Mark;
import dev.toolgate.manifest.Policy;
import dev.toolgate.net.Host;
import dev.toolgate.policy.decision.Decision;
import dev.toolgate.policy.decision.Denial;
import dev.toolgate.policy.decision.Result;
import dev.toolgate.policy.decision.Verdict;
import dev.toolgate.policy.guard.CompiledToolGuard;
import java.util.List;

/** The enforced policies that apply to one Pod, or cease to, by its marks. */
record MarkReaders(List<Policy> policies) {
    static final MarkReaders NONE = new MarkReaders(List.of());

    /** Whether marks could turn a verdict on that host. An address may be that of any name. */
    boolean cover(Host host) {
        return !policies.isEmpty()
                && (host.isAddress()
                        || policies.stream()
                                .flatMap(policy -> policy.scopes().stream())
                                .flatMap(scope -> scope.domains().stream())
                                .anyMatch(domain -> domain.matches(host)));
    }

    /** The denial, naming the calls that left the Pod's marks. */
    static Verdict.Deny explained(Verdict.Deny deny, List<Mark> marks) {
        Decision why = deny.decision();
        if (marks.isEmpty() || why.result() != Result.BLOCKED) {
            return deny;
        }
        String note = " (this Pod was marked " + Joiner.on(", and ").join(marks) + ")";
        Denial denial = deny.denial();
        if (denial instanceof Denial.Notice notice) {
            denial = new Denial.Notice(notice.status(), notice.message() + note);
        } else if (denial instanceof Denial.ToolError error) {
            denial = new Denial.ToolError(error.id(), error.message() + note);
        } else if (denial instanceof Denial.RpcError error) {
            denial = new Denial.RpcError(error.id(), error.message() + note);
        } else if (denial instanceof Denial.Verbatim own && CompiledToolGuard.isGuard(why.rule())) {
            denial = new Denial.Verbatim(own.status(), own.text().stripTrailing() + note + "\n");
        }
        return new Verdict.Deny(why.withDetail(why.explanation() + note), deny.audits(), denial);
    }
}
